"""What a frame's metadata says of the field in view."""

from typing import Any

from agrisim.scene.geography import describe_position
from agrisim.scene.row_lines import describe_rows
from agrisim.scene.scene import Scene
from agrisim.scene.terrain import surface_of
from agrisim.scene.view import View


def describe_field(scene: Scene, view: View) -> dict[str, Any]:
    facts: dict[str, Any] = {"sees_horizon": view.sees_horizon}
    if scene.field_plan.latitude is not None:
        facts["gps"] = describe_position(scene.field_plan, view.position, view.rotation)
    return facts | {"rows": describe_rows(scene.plantings, view, surface_of(scene).height)}
