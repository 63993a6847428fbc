"""Put your own mesh in a field, render it, and export the whole scene as glTF."""

import trimesh
from PIL import Image

import agrisim as ag

stake = trimesh.creation.cylinder(radius=0.015, segment=[[0, 0, 0], [0.03, 0.25, 0]])
stake.visual.vertex_colors = (230, 120, 20, 255)
stake.export("stake.obj")

scene = ag.Scene(camera=ag.Camera(height=0.8, tilt=20, image_width=512, image_height=512))
scene.add_field(stage=15)
scene.add_mesh("stake.obj", at=(0.2, 0.3), label="soil")

with ag.Renderer() as renderer:
    Image.fromarray(renderer.render(scene).rgb).save("field_with_stake.png")
ag.export_gltf(scene, "field_with_stake.glb")
