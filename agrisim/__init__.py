"""Procedural multispectral crop and weed fields with exact labels."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agrisim.batch.runner import render_dataset
    from agrisim.errors import AgrisimError
    from agrisim.frame import Frame
    from agrisim.recipe import Recipe
    from agrisim.recipe.camera import Camera
    from agrisim.recipe.settings import Lamps, Sensor, Soil, Sun
    from agrisim.render.gltf import export_gltf
    from agrisim.render.materials import Material
    from agrisim.render.renderer import Renderer
    from agrisim.scene.scene import Scene

__version__ = "0.1.0"
__all__ = [
    "AgrisimError",
    "Camera",
    "Frame",
    "Lamps",
    "Material",
    "Recipe",
    "Renderer",
    "Scene",
    "Sensor",
    "Soil",
    "Sun",
    "export_gltf",
    "render_dataset",
]

# Imported on first use, so that the command line starts at once and training needs no OpenGL.
_HOMES = {
    "AgrisimError": "errors",
    "export_gltf": "render.gltf",
    "render_dataset": "batch.runner",
    "Camera": "recipe.camera",
    "Frame": "frame",
    "Material": "render.materials",
    "Recipe": "recipe",
    "Renderer": "render.renderer",
    "Scene": "scene.scene",
    **dict.fromkeys(("Lamps", "Sensor", "Soil", "Sun"), "recipe.settings"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'agrisim' has no attribute '{name}'")
    return getattr(importlib.import_module(f"agrisim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
