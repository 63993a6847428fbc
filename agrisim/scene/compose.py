"""From one draw of a recipe to a scene."""

from agrisim.recipe.flora import load_species
from agrisim.recipe.settings import Settings
from agrisim.scene import survey
from agrisim.scene.keyed_random import key_of
from agrisim.scene.layout import check_size
from agrisim.scene.scene import Scene
from agrisim.scene.traits import plant_length
from agrisim.scene.view import View


def compose(settings: Settings, seed: int, index: int) -> Scene:
    return _scene(_clear_of_the_crop(settings), seed, index)


def _scene(settings: Settings, seed: int, index: int) -> Scene:
    field, shot = divmod(index, settings.survey.frames)
    scene = Scene(
        settings.camera,
        settings.light,
        settings.soil,
        settings.sensor,
        settings.textures,
        key_of(seed, field),
        shot,
        equipment=settings.equipment,
        field_plan=settings.field,
        terrain=settings.terrain,
        sky=settings.sky,
    )
    if settings.survey.frames > 1:
        scene.camera = survey.camera_at(settings.survey, settings.camera, scene.seed, shot)
        scene.extent = survey.extent(settings.survey, settings.camera)
    for row in settings.field.rows or ():
        scene.add_row(**vars(settings.crop) | row.model_dump(exclude_none=True))
    if not settings.field.rows:
        scene.add_field(**vars(settings.crop))
    scene.scatter_weeds(**vars(settings.weeds))
    return scene


def _clear_of_the_crop(settings: Settings) -> Settings:
    camera, crop = settings.camera, settings.crop
    length = crop.size * plant_length(crop.species, float(load_species(crop.species).leaves_at(crop.stage)))
    least = min(camera.clearance * length, 200)
    return settings.replace(camera=camera.replace(height=least)) if least > camera.height else settings


def check_workload(settings: Settings) -> None:
    """Refuse settings whose frames would be too heavy at the worst heading."""
    settings = _clear_of_the_crop(settings)
    scene = _scene(settings, seed=0, index=0)
    check_size(scene.plantings, scene.soil, View(settings.camera.replace(heading=45)), scene.extent)
