"""Blender's side of benchmarks/render.py, with EEVEE or Cycles.

Each frame is two renders with shadows, RGB and NIR. The labels are a shader AOV of the second, so they cost
no third. Data persists between renders, and building the meshes is not timed.
"""

import json
import tempfile
from pathlib import Path

import bpy
import numpy as np
import peer
from mathutils import Matrix

_TARGA_HEADER = 18


class Peer:
    def __init__(self, folder: Path, engine: str, samples: int, threads: int) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene, self.setup = bpy.context.scene, json.loads((folder / "setup.json").read_text())
        self._configure(engine, samples, threads)
        self.images = {
            f"{part}_{band}": _image(np.load(folder / f"textures/{part}_{band}.npy"))
            for part in self.setup["parts"]
            for band in ("rgb", "nir")
        }
        self.materials = {part: _material(cut_out=part != "soil") for part in self.setup["parts"]}
        self.camera = self.scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        self.sun = bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
        self.sun.data.energy = 3.0
        for fixture in (self.camera, self.sun):
            self.scene.collection.objects.link(fixture)
        self.scene.world = bpy.data.worlds.new("sky")
        self.scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.35, 0.35, 0.35, 1)
        # One plain sky and one sun need none of the large probes and pools that EEVEE has by default.
        self.scene.world.probe_resolution = self.scene.eevee.gi_cubemap_resolution = "128"
        self.scene.world.sun_threshold, self.scene.eevee.shadow_pool_size = 0, "32"
        self._pack_nir_and_labels()

    def _configure(self, engine: str, samples: int, threads: int) -> None:
        scene, render = self.scene, self.scene.render
        render.engine = {"eevee": "BLENDER_EEVEE", "cycles": "CYCLES"}[engine]
        render.resolution_x, render.resolution_y = self.setup["size"]
        render.threads_mode, render.threads = "FIXED", threads
        render.use_persistent_data, render.dither_intensity = True, 0
        scene.view_settings.view_transform = "Standard"
        scene.eevee.taa_render_samples = scene.cycles.samples = samples
        scene.eevee.use_raytracing = scene.eevee.use_fast_gi = False
        scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
        scene.cycles.max_bounces, scene.cycles.transparent_max_bounces = 0, 32  # direct light, as agrisim has
        # Python cannot read a render's pixels, so they pass through an uncompressed file.
        self._scratch = tempfile.TemporaryDirectory()
        render.image_settings.file_format, render.image_settings.color_mode = "TARGA_RAW", "RGB"
        render.filepath = str(Path(self._scratch.name, "render.tga"))

    def _pack_nir_and_labels(self) -> None:
        """The compositor puts weeds in red, crops in green and NIR in blue."""
        self.scene.view_layers[0].aovs.add().name = "label"
        tree = self.scene.compositing_node_group = bpy.data.node_groups.new("pack", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        passes = _node(tree, "CompositorNodeRLayers").outputs
        red, green, *_ = _node(tree, "CompositorNodeSeparateColor", passes["label"]).outputs
        nir = _node(tree, "CompositorNodeSeparateColor", passes["Image"]).outputs[0]
        packed = _node(tree, "CompositorNodeCombineColor", red, green, nir)
        _node(tree, "NodeGroupOutput", packed.outputs[0])

    def build(self, data: dict[str, np.ndarray]) -> dict[str, bpy.types.Object]:
        return {part: _object(data, part, self.materials[part]) for part in self.materials if part in data}

    def render(self, data: dict[str, np.ndarray], objects: dict[str, bpy.types.Object]) -> dict:
        (width, height), (fx, _, cx, cy), lens = self.setup["size"], data["intrinsics"], self.camera.data
        lens.sensor_fit, lens.lens = "HORIZONTAL", fx * lens.sensor_width / width
        lens.shift_x, lens.shift_y = (width / 2 - cx) / width, (cy - height / 2) / width
        lens.clip_start, lens.clip_end = data["clip"]
        self.camera.matrix_world, self.sun.matrix_world = Matrix(data["camera"]), Matrix(data["sun"])
        for one in objects.values():
            self.scene.collection.objects.link(one)
        rgb, packed = (self._render_band(objects, band) for band in ("rgb", "nir"))
        for one in objects.values():
            self.scene.collection.objects.unlink(one)
        # Half of a pixel is 188 once the view transform has been over it.
        weed, crop = (packed[..., channel] // 188 * 255 for channel in (0, 1))
        return {"rgb": rgb, "nir": packed[..., 2], "label": peer.label_of(weed, crop)}

    def _render_band(self, objects: dict[str, bpy.types.Object], band: str) -> np.ndarray:
        for part in objects:
            nodes = self.materials[part].node_tree.nodes
            nodes["texture"].image = self.images[f"{part}_{band}"]
            nodes["band"].inputs[0].default_value = band == "nir"
        render = self.scene.render
        render.use_compositing = band == "nir"
        bpy.ops.render.render(write_still=True)
        stored = np.fromfile(render.filepath, np.uint8)
        width, height = map(int, stored[12:16].view("<u2"))
        return stored[_TARGA_HEADER:][: 3 * width * height].reshape(height, width, 3)[::-1, :, ::-1]


def _node(tree: bpy.types.NodeTree, kind: str, *inputs: object, **properties: object) -> bpy.types.Node:
    node = tree.nodes.new(kind)
    for name, value in properties.items():
        setattr(node, name, value)
    for socket, source in zip(node.inputs, inputs, strict=False):
        if isinstance(source, bpy.types.NodeSocket):
            tree.links.new(source, socket)
        else:
            socket.default_value = source
    return node


def _material(cut_out: bool) -> bpy.types.Material:
    material = bpy.data.materials.new("part")
    tree = material.node_tree
    tree.nodes.clear()
    texture = _node(tree, "ShaderNodeTexImage", name="texture").outputs
    bands = _node(tree, "ShaderNodeAttribute", attribute_name="bands").outputs
    band = _node(tree, "ShaderNodeMixRGB", 0, bands["Color"], bands["Alpha"], name="band").outputs[0]
    colour = _node(tree, "ShaderNodeVectorMath", band, texture["Color"], operation="MULTIPLY").outputs[0]
    surface = _node(tree, "ShaderNodeBsdfDiffuse", colour).outputs[0]
    if cut_out:
        solid = _node(tree, "ShaderNodeMath", texture["Alpha"], 0.5, operation="GREATER_THAN").outputs[0]
        clear = _node(tree, "ShaderNodeBsdfTransparent").outputs[0]
        surface = _node(tree, "ShaderNodeMixShader", solid, clear, surface).outputs[0]
        label = _node(tree, "ShaderNodeAttribute", attribute_name="label").outputs["Color"]
        # Cycles adds up the AOVs of the clear texels that a ray passes.
        label = _node(tree, "ShaderNodeVectorMath", label, solid, operation="MULTIPLY").outputs[0]
        _node(tree, "ShaderNodeOutputAOV", label, aov_name="label")
    _node(tree, "ShaderNodeOutputMaterial", surface)
    return material


def _image(texture: np.ndarray) -> bpy.types.Image:
    height, width, channels = texture.shape
    pixels = np.ones((height, width, 4), np.float32)
    pixels[..., :channels] = texture[::-1] / np.float32(255)
    image = bpy.data.images.new("texture", width, height, alpha=True)
    image.alpha_mode = "CHANNEL_PACKED"
    image.pixels.foreach_set(pixels.ravel())
    return image


def _object(data: dict[str, np.ndarray], part: str, material: bpy.types.Material) -> bpy.types.Object:
    mesh, faces = bpy.data.meshes.new(part), data[f"{part}_faces"]
    mesh.from_pydata(data[part].tolist(), [], faces.tolist(), shade_flat=False)
    mesh.uv_layers.new().uv.foreach_set("vector", data[f"{part}_uv"][faces].ravel())
    nir = data[f"{part}_nir"][:, :1]
    for name, first_three, last in (("bands", "rgb", nir), ("label", "label", np.ones_like(nir))):
        colours = np.hstack([data[f"{part}_{first_three}"], last])
        mesh.color_attributes.new(name, "FLOAT_COLOR", "POINT").data.foreach_set("color", colours.ravel())
    mesh.materials.append(material)
    return bpy.data.objects.new(part, mesh)


def main() -> None:
    options = peer.parser(__doc__)
    options.add_argument("--engine", choices=["eevee", "cycles"], required=True)
    options.add_argument("--samples", type=int, required=True)
    options.add_argument("--threads", type=int, required=True)
    arguments = options.parse_args()

    blender = Peer(arguments.scenes, arguments.engine, arguments.samples, arguments.threads)
    loaded = {index: dict(np.load(arguments.scenes / f"{index}.npz")) for index in arguments.frames}
    scenes = {index: (data, blender.build(data)) for index, data in loaded.items()}
    # Warm up once for each set of materials, with meshes that no timed render then finds prepared. EEVEE
    # leaves some of its shaders uncompiled until it renders at full size.
    blender.scene.render.resolution_percentage = 100 if arguments.engine == "eevee" else 10
    for data in {tuple(data): data for data in loaded.values()}.values():
        blender.render(data, blender.build(data))
    blender.scene.render.resolution_percentage = 100
    peer.time_frames(scenes, lambda index: blender.render(*scenes[index]), peer.saver(arguments.out))


if __name__ == "__main__":
    main()
