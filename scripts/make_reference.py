"""Write docs/settings.md from the settings classes. A test checks that it is current."""

from pathlib import Path
from typing import get_args

from agrisim.recipe.camera import Camera
from agrisim.recipe.field import FieldPlan, RowPlan
from agrisim.recipe.settings import Equipment, Light, Sensor, Sky, Soil, Survey, Terrain
from agrisim.recipe.species import Flower, LeafShape, Species
from agrisim.recipe.stands import Condition, Crop, Weeds

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
SECTIONS = {
    "`camera`": Camera,
    "`crop`": Crop,
    "`weeds`": Weeds,
    "Both `crop` and `weeds`": Condition,
    "`field`": FieldPlan,
    "Each of `field.rows`": RowPlan,
    "`soil`": Soil,
    "`terrain`": Terrain,
    "`light`": Light,
    "`sky`": Sky,
    "`sensor`": Sensor,
    "`equipment`": Equipment,
    "`survey`": Survey,
    "Species files": Species,
    "Leaf shapes in species files": LeafShape,
    "Flowers in species files": Flower,
}
INTRODUCTION = """# Settings

Every key of a [recipe](recipes.md) or a [species file](species.md), in metres and degrees.
The defaults are those of the Python classes and of `base: null`; presets choose their own.
`scripts/make_reference.py` writes this page.
"""


def row(name, field) -> str:
    limits = [
        f"{getattr(rule, end):g}" for end in ("ge", "le") for rule in field.metadata if hasattr(rule, end)
    ]
    choices = [str(choice) for choice in get_args(field.annotation) if isinstance(choice, int | str)]
    plain = isinstance(field.default, int | float | str)
    default = "required" if field.is_required() else field.default if plain else ""
    return f"| `{name}` | {default} | {' to '.join(limits) or ', '.join(choices)} | {field.description} |"


def page() -> str:
    lines = [INTRODUCTION]
    for title, model in SECTIONS.items():
        shared = Condition.model_fields if model in (Crop, Weeds) else ()
        rows = [row(name, field) for name, field in model.model_fields.items() if name not in shared]
        lines += [f"## {title}\n", "| Key | Default | Allowed | Meaning |", "|---|---|---|---|", *rows, ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
