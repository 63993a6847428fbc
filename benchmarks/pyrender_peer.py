"""pyrender's side of benchmarks/render.py. It runs in an environment of its own, without agrisim.

Each frame is two shaded passes with shadows, and a mask. Textures are uploaded once. Building the geometry
is not timed, though agrisim's own figures include it.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

os.environ["PYOPENGL_PLATFORM"] = "egl"

import numpy as np
import peer
import pyrender
from PIL import Image
from pyrender import RenderFlags
from pyrender.shader_program import ShaderProgramCache

BANDS = ("rgb", "nir")


class Peer:
    def __init__(self, folder: Path) -> None:
        self.setup = json.loads((folder / "setup.json").read_text())
        self.renderer = pyrender.OffscreenRenderer(*self.setup["size"])
        if self.setup["cut_out"]:
            self._cut_out_transparent_texels()
        self.materials = {path.stem: _material(np.load(path)) for path in folder.glob("textures/*.npy")}
        # pyrender frees a texture as soon as a scene lacks it. Hidden meshes keep every one uploaded.
        self.scene = pyrender.Scene(bg_color=[0, 0, 0, 1])
        for material in self.materials.values():
            speck = pyrender.Primitive(np.zeros((3, 3)), texcoord_0=np.zeros((3, 2)), material=material)
            self.scene.add(pyrender.Mesh([speck], is_visible=False))
        self.sun = self.scene.add(pyrender.DirectionalLight(intensity=3.0))

    def _cut_out_transparent_texels(self) -> None:
        """pyrender has no alpha test, so its users add one to a copy of its shaders."""
        self._shaders = tempfile.TemporaryDirectory()
        shaders = shutil.copytree(Path(pyrender.__file__).parent / "shaders", Path(self._shaders.name, "all"))
        for path in (shaders / "mesh.frag", shaders / "flat.frag"):
            test = "if (base_color.a < 0.5) discard;\n    frag_color = clamp("
            path.write_text(path.read_text().replace("frag_color = clamp(", test))
        self.renderer._renderer._program_cache = ShaderProgramCache(shader_dir=str(shaders))

    def render(self, data: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        scene = self.scene
        scene.ambient_light = np.full(3, 0.35)
        scene.set_pose(self.sun, data["sun"])
        camera = scene.add(pyrender.IntrinsicsCamera(*data["intrinsics"], *data["clip"]), pose=data["camera"])
        scene.main_camera_node = camera
        images = {}
        for layer in (*BANDS, "label"):
            parts = [part for part in self.setup["parts"] if part in data]
            # Soil is the mask's background, and needn't be drawn in it.
            nodes = [scene.add(self._mesh(data, p, layer)) for p in parts if layer in BANDS or p != "soil"]
            if layer in BANDS:
                colour, _ = self.renderer.render(scene, RenderFlags.SHADOWS_DIRECTIONAL)
                images[layer] = colour if layer == "rgb" else colour[..., 0]
            else:
                # SEG is the cheaper pass, but it would label a cut-out leaf's whole card.
                flags = RenderFlags.FLAT if self.setup["cut_out"] else RenderFlags.SEG
                colour, _ = self.renderer.render(scene, flags, dict.fromkeys(nodes, (0, 255, 0)))
                images[layer] = peer.label_of(colour[..., 0], colour[..., 1])
            for node in nodes:
                scene.remove_node(node)
        scene.remove_node(camera)
        return images

    def _mesh(self, data: dict[str, np.ndarray], part: str, layer: str) -> pyrender.Mesh:
        material = self.materials.get(f"{part}_{layer}")
        primitive = pyrender.Primitive(
            positions=data[part],
            normals=data[f"{part}_normals"],
            texcoord_0=data[f"{part}_uv"] if material else None,
            color_0=data[f"{part}_{layer}"],
            indices=data[f"{part}_faces"],
            material=material or _material(None),
        )
        return pyrender.Mesh([primitive])


def _material(texture: np.ndarray | None) -> pyrender.Material:
    return pyrender.MetallicRoughnessMaterial(
        baseColorTexture=texture, metallicFactor=0.0, roughnessFactor=0.8, doubleSided=True
    )


def main() -> None:
    options = peer.parser(__doc__)
    options.add_argument("--pillow", action="store_true", help="write PNGs with Pillow's defaults")
    arguments = options.parse_args()

    renderer = Peer(arguments.scenes)
    scenes = {index: dict(np.load(arguments.scenes / f"{index}.npz")) for index in arguments.frames}
    renderer.render(scenes[arguments.frames[0]])  # compiles the shaders
    write = _write_with_pillow if arguments.pillow else peer.write_fast_png
    peer.time_frames(scenes, lambda index: renderer.render(scenes[index]), peer.saver(arguments.out, write))


def _write_with_pillow(path: Path, pixels: np.ndarray) -> None:
    Image.fromarray(pixels).save(path)


if __name__ == "__main__":
    main()
