"""Procedural multispectral crop and weed fields with exact labels."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agrisim.api import Reporter, evaluate, predict, train
    from agrisim.auto_api import auto
    from agrisim.batch.orthomosaic import render_orthomosaic
    from agrisim.batch.runner import render_dataset
    from agrisim.classes import Classes
    from agrisim.datasets.read import Dataset, open_dataset
    from agrisim.errors import AgrisimError
    from agrisim.frame import Frame
    from agrisim.learn.config import TrainingConfig
    from agrisim.learn.model import Model
    from agrisim.learn.plants import Plants
    from agrisim.recipe import Recipe
    from agrisim.recipe.camera import Camera
    from agrisim.recipe.field import FieldPlan
    from agrisim.recipe.settings import Equipment, Lamps, Sensor, Sky, Soil, Sun, Terrain
    from agrisim.render.gltf import export_gltf
    from agrisim.render.materials import Material
    from agrisim.render.renderer import Renderer
    from agrisim.scene.scene import Scene

__version__ = "0.1.0"
__all__ = [
    "AgrisimError",
    "Camera",
    "Classes",
    "Dataset",
    "Equipment",
    "FieldPlan",
    "Frame",
    "Lamps",
    "Material",
    "Model",
    "Plants",
    "Recipe",
    "Renderer",
    "Reporter",
    "Scene",
    "Sensor",
    "Sky",
    "Soil",
    "Sun",
    "Terrain",
    "TrainingConfig",
    "auto",
    "evaluate",
    "export_gltf",
    "open_dataset",
    "predict",
    "render_dataset",
    "render_orthomosaic",
    "train",
]

# Imported on first use, so that the command line starts at once and training needs no OpenGL.
_HOMES = {
    "AgrisimError": "errors",
    "auto": "auto_api",
    "Plants": "learn.plants",
    "export_gltf": "render.gltf",
    "render_dataset": "batch.runner",
    "render_orthomosaic": "batch.orthomosaic",
    "Camera": "recipe.camera",
    "Classes": "classes",
    "FieldPlan": "recipe.field",
    "Frame": "frame",
    "Model": "learn.model",
    "TrainingConfig": "learn.config",
    **dict.fromkeys(("Dataset", "open_dataset"), "datasets.read"),
    **dict.fromkeys(("Reporter", "evaluate", "predict", "train"), "api"),
    "Material": "render.materials",
    "Recipe": "recipe",
    "Renderer": "render.renderer",
    "Scene": "scene.scene",
    **dict.fromkeys(("Equipment", "Lamps", "Sensor", "Sky", "Soil", "Sun", "Terrain"), "recipe.settings"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'agrisim' has no attribute '{name}'")
    return getattr(importlib.import_module(f"agrisim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
