"""Materials: what a pass makes of the surface under each pixel."""

from dataclasses import dataclass

from agrisim.errors import AgrisimError
from agrisim.resources import SHADERS


@dataclass(frozen=True)
class Material:
    """GLSL that defines `vec4 material(Surface s)`. Its first `channels` values become a float32 layer."""

    glsl: str
    channels: int = 1

    def __post_init__(self) -> None:
        if self.channels not in (1, 2, 3, 4):
            raise AgrisimError(f"a material has 1 to 4 channels, not {self.channels}")


@dataclass(frozen=True)
class Pass:
    """A material with its render target. Passes drawn together share the geometry and nothing else."""

    name: str
    material: Material
    dtype: str = "f4"
    zero_on_soil: bool = False


def _shipped(name: str, channels: int = 1, dtype: str = "f4", zero_on_soil: bool = False) -> Pass:
    glsl = (SHADERS / "materials" / f"{name}.glsl").read_text(encoding="utf-8")
    return Pass(name, Material(glsl, channels), dtype, zero_on_soil)


RADIANCE = {8: _shipped("radiance", 4, "nu2"), 16: _shipped("radiance", 4)}
"""By the bits of the images that are made from it."""
LABEL = _shipped("label", dtype="f1", zero_on_soil=True)
CARD = _shipped("card", zero_on_soil=True)
DIRECT_LAYERS = {one.name: one for one in (_shipped("depth"), _shipped("normal", 3), _shipped("ndvi"))}


def compose_materials(passes: tuple[Pass, ...]) -> str:
    """GLSL that defines `apply_materials(Surface)`, which writes each pass to its own target."""
    lines = ['#include "common/surface.glsl"']
    for slot, one in enumerate(passes):
        lines += [f"layout(location = {slot}) out vec4 target_{slot};", f"#define material material_{slot}"]
        lines += ["#line 1", one.material.glsl, "#undef material"]
    calls = "".join(f"target_{slot} = material_{slot}(s); " for slot in range(len(passes)))
    return "\n".join([*lines, f"void apply_materials(Surface s) {{ {calls}}}"])
