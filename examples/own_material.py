"""Add a pass of your own: how much sun reaches each pixel."""

import agrisim as ag

sunlit = ag.Material("vec4 material(Surface s) { return vec4(s.source); }")
scene = ag.Recipe.preset("handheld").scene(seed=0, index=0)

with ag.Renderer(materials={"sunlit": sunlit}) as renderer:
    frame = renderer.render(scene, ["sunlit", "label"])

print(f"{(frame.sunlit[frame.label == 1] < 0.5).mean():.0%} of the crop is in shade")
