"""What OpenGL leaves to the driver must not change a frame. Each test stands in for a less forgiving one."""

import dataclasses
import os
import re
import shutil
import subprocess
import sys

import moderngl
import numpy as np
import pytest
import trimesh

import agrisim as ag
from agrisim.render import gpu

LAYERS = ["rgb", "nir", "label", "plant", "depth", "normal", "ndvi"]


@pytest.fixture
def scene(small):
    return small("camera.height=0.5", "crop.stage=17", "light.diffuse=0.2", "sensor.blur=2").scene(0, 3)


def assert_same(frame, expected):
    for name, image in expected.layers.items():
        assert np.array_equal(frame.layers[name], image), name


def test_plain_opengl_3_3_draws(renderer):
    """Unlike later versions, it refuses a framebuffer whose read buffer has no attachment."""
    if "llvmpipe" not in renderer.name:
        pytest.skip("needs Mesa")
    plain = {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_EXTENSION_OVERRIDE": "-GL_ARB_ES2_compatibility"}
    said = subprocess.check_output([sys.executable, "-m", "agrisim", "doctor"], env=os.environ | plain)
    assert b"OpenGL 3.3" in said and b"Ready" in said


def test_new_textures_may_hold_anything(scene, renderer, monkeypatch):
    def dirty(context, size, components, data=None, *, dtype="f1"):
        if data is None:
            data = np.random.default_rng(0).bytes(size[0] * size[1] * components * int(dtype[-1]))
        return colour(context, size, components, data, dtype=dtype)

    colour, depth = moderngl.Context.texture, moderngl.Context.depth_texture
    expected = renderer.render(scene, LAYERS)
    monkeypatch.setattr(moderngl.Context, "texture", dirty)
    monkeypatch.setattr(
        moderngl.Context,
        "depth_texture",
        lambda context, size: depth(context, size, np.full(size, 0.3, "f4")),
    )
    with ag.Renderer() as other:
        assert np.array_equal(other.render(scene, ["label"]).label, expected.label)
        assert_same(other.render(scene, LAYERS), expected)
        with other._context as context:
            assert context.error == "GL_NO_ERROR"


def test_a_two_sided_mesh_whose_normals_cancel_is_lit(scene, renderer, tmp_path):
    corners = [[-0.1, -0.1, 0], [0.1, -0.1, 0], [0, 0.1, 0]]
    trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 1]], process=False).export(tmp_path / "leaf.ply")
    scene.plantings.clear()
    scene.add_mesh(tmp_path / "leaf.ply", (scene.camera.x, scene.camera.y), "weed", lift=0.05, up="z")
    frame = renderer.render(scene, ["label", "normal"])
    assert frame.label.any()
    assert np.linalg.norm(frame.normal[frame.label > 0], axis=1) == pytest.approx(1, abs=1e-3)


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs Khronos's reference compiler")
@pytest.mark.parametrize("rewritten", [False, True], ids=["for GPUs", "for llvmpipe"])
def test_shaders_are_valid_and_no_linker_need_drop_what_is_unused(rewritten, scene, tmp_path, monkeypatch):
    declared = {}

    def glslang(*arguments):
        done = subprocess.run(["glslangValidator", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        return done.stdout

    def names(qualifier, files):
        text = "".join(glslang("-E", file) for file in files)
        lists = re.findall(rf"^\s*{qualifier} \w+ ([^;]+);", re.sub(r"\[.*?\]", "", text), re.MULTILINE)
        return {name.strip() for listed in lists for name in listed.split(",")}

    def checked_program(context, vertex, fragment, **options):
        sources = {tmp_path / "a.vert": vertex, tmp_path / "a.frag": fragment}
        files = [file for file, source in sources.items() if source and file.write_text(source)]
        glslang("-l", *files)
        program = compile_program(context, vertex, fragment, **options)
        declared[program.glo] = names("uniform", files)
        for attribute in names("in", files[:1]):
            program._members.setdefault(attribute, None)
        return program

    def checked_array(self, program, shape, *instances):
        # Attributes that the linker did drop have nowhere to be bound.
        members = dict(program._members)
        program._members = {name: member for name, member in members.items() if member is not None}
        array = make_array(self, program, shape, *instances)
        program._members = members
        assert declared[program.glo] <= self.values.keys()
        return array

    compile_program, make_array = moderngl.Context.program, gpu.Gpu.array
    monkeypatch.setattr(moderngl.Context, "program", checked_program)
    monkeypatch.setattr(gpu.Gpu, "array", checked_array)
    if not rewritten:
        monkeypatch.setattr(gpu, "with_flat_uniforms", lambda *sources: sources)
    trimesh.creation.icosphere(1, 0.02).export(tmp_path / "ball.ply")
    scene.add_mesh(tmp_path / "ball.ply", (scene.camera.x, scene.camera.y), "soil")
    far = dataclasses.replace(scene, camera=scene.camera.replace(tilt=80), terrain=ag.Terrain(ridges=0.1))
    for draw in (
        lambda fresh: fresh.render(scene, ["label"]),
        lambda fresh: fresh.render(scene, LAYERS),
        lambda fresh: fresh.meshes(scene),
        lambda fresh: fresh.render(far, ["label"]),
        lambda fresh: fresh.render(far, [*LAYERS, "sky", "amodal"]),
    ):
        with ag.Renderer() as fresh:
            draw(fresh)
    assert any("soil_map" in uniforms for uniforms in declared.values())
