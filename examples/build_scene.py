"""Build a scene by hand and save its three images."""

from PIL import Image

import agrisim as ag
from agrisim.frame import PALETTE

scene = ag.Scene(camera=ag.Camera.nadir(height=0.85), light=ag.Sun(elevation=35))
scene.add_row("sugar_beet", start=(0, -1), end=(0, 1), spacing=0.18, stage=14)
scene.add_plant("chenopodium_album", at=(0.10, 0.05))
scene.scatter_weeds(per_m2=30)

with ag.Renderer() as renderer:
    frame = renderer.render(scene)

Image.fromarray(frame.rgb).save("rgb.png")
Image.fromarray(frame.nir).save("nir.png")
Image.fromarray(PALETTE[frame.label]).save("label.png")
print(f"{len(frame.meta['plants'])} plants cover {(frame.label > 0).mean():.1%} of the frame")
