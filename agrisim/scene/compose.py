"""From one draw of a recipe to a scene."""

from agrisim.recipe.flora import load_species
from agrisim.recipe.settings import Settings
from agrisim.scene import survey
from agrisim.scene.detail import COARSE, LOWEST, choose_detail
from agrisim.scene.keyed_random import key_of
from agrisim.scene.limits import check_size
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


def check_workload(settings: Settings, lowest: float) -> None:
    """Refuse settings whose frames would be too heavy at the worst heading, at any height from `lowest`."""
    settings = _clear_of_the_crop(settings)
    scene, camera = _scene(settings, seed=0, index=0), settings.camera
    # Just below the height at which plants become impostors, a frame has the most cards.
    all_cards = 0.999 * max(LOWEST, COARSE * camera.lens.fx)
    for height in {camera.height, min(max(all_cards, lowest), camera.height)}:
        view = View(camera.replace(heading=45, height=height))
        extent = scene.extent if height == camera.height else None
        check_size(scene.plantings, scene.soil, view, choose_detail(scene.plantings, view), extent)


def may_see_horizon(settings: Settings) -> bool:
    """With the slope and a survey's wobble against it."""
    lean = settings.terrain.slope + 2 * settings.survey.wobble * (settings.survey.frames > 1)
    tilt = min(abs(settings.camera.tilt) + lean, 180)
    return any(
        View(settings.camera.replace(tilt=tilt, roll=roll)).sees_horizon for roll in (0, settings.camera.roll)
    )
