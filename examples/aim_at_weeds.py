"""List the weed stems that a robot could strike, from the metadata and the instance layers."""

import agrisim as ag

scene = ag.Recipe.preset("bonn").override(["weeds.per_m2=60"]).scene(seed=0, index=2)
with ag.Renderer() as renderer:
    frame = renderer.render(scene, ["plant", "ndvi"])

for plant in frame.meta["plants"]:
    if plant["class"] == "weed" and not plant["stem"]["hidden"]:
        x, y, _ = plant["stem"]["world"]
        ndvi = frame.ndvi[frame.plant == plant["id"]].mean()
        print(f"{plant['species']} at {x:+.3f}, {y:+.3f} m, {plant['visible']:.0%} visible, NDVI {ndvi:.2f}")
