"""Scenes in, frames out."""

import math
import weakref
from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np

from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.recipe.camera import ID_LAYERS, INSTANCE_LAYERS
from agrisim.render import sensor, uniforms
from agrisim.render.amodal import amodal_layer
from agrisim.render.annotate import InstanceAnnotations, describe_view
from agrisim.render.cards import Cards
from agrisim.render.context import open_context
from agrisim.render.distant import Distant
from agrisim.render.gpu import Gpu
from agrisim.render.ground_map import GroundMap, is_mapped, terrain_values
from agrisim.render.materials import CARD, DIRECT_LAYERS, LABEL, RADIANCE, Material, Pass, compose_materials
from agrisim.render.meshes import Meshes, bend_cards
from agrisim.render.shadows import casts_shadows, draw_ground_maps
from agrisim.render.sky import draw_sky, sky_layer, sky_values
from agrisim.render.soil import Ground
from agrisim.render.soil_photo import suited_to_photo
from agrisim.render.visibility import visible_shares
from agrisim.scene.layout import Layout, lay_out
from agrisim.scene.scene import Scene
from agrisim.scene.spectra import BandOptics
from agrisim.scene.terrain import view_of

_MAP_COVER = 0.2


class Renderer:
    """Owns one OpenGL context. `device` is a number from `agrisim doctor`; by default the best one."""

    def __init__(self, device: int | None = None, materials: Mapping[str, Material] | None = None) -> None:
        self._own = {name: Pass(f"own_{name}", material) for name, material in (materials or {}).items()}
        self._context = open_context(device)
        weakref.finalize(self, self._context.release).atexit = False
        with self._context:
            self.name: str = self._context.info["GL_RENDERER"]
            self._gpu = Gpu(self._context)
            self._cards, self._ground, self._ground_map = (
                Cards(self._gpu),
                Ground(self._gpu),
                GroundMap(self._gpu),
            )
            self._distant = Distant(self._gpu, self._cards)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.release()

    def render(self, scene: Scene, layers: Iterable[str] | None = None, describe: bool = True) -> Frame:
        """By default: RGB, the camera's other bands, the label and this renderer's own materials.

        Without `describe`, the metadata has no list of plants, which saves some time.
        """
        names, scene = self._check_layers(scene, layers), suited_to_photo(scene)
        layout = lay_out(scene)
        meta = describe_view(scene, layout)
        with self._context:
            self._load(scene, layout)
            images = self._draw_layers(scene, layout, names)
            if describe or set(names) & {*INSTANCE_LAYERS, "amodal"}:
                instances = InstanceAnnotations(scene, layout, self._gpu.read(self._gpu.values[CARD.name]))
                images |= {name: instances.layer(name) for name in INSTANCE_LAYERS if name in names}
                if "amodal" in names:
                    images["amodal"] = amodal_layer(self._gpu, self._cards, self._distant, instances)
                if describe:
                    shares = visible_shares(self._gpu, self._cards, self._distant, layout, instances)
                    meta["plants"] = instances.describe_plants(shares)
        if "multispectral" in names:
            images["multispectral"] = np.dstack([images[band] for band in scene.camera.all_bands])
        return Frame({name: images[name] for name in names}, meta)

    def meshes(self, scene: Scene) -> Meshes:
        """The leaves, stems and clutter in and around the camera's view."""
        bands = uniforms.four_bands(uniforms.band_groups(scene.camera)[0])
        with self._context:
            self._load(scene, lay_out(scene, impostors=False))
            return bend_cards(self._gpu, self._cards, BandOptics(bands, scene.light, scene.soil))

    def _check_layers(self, scene: Scene, layers: Iterable[str] | None) -> list[str]:
        if clash := self._own.keys() & set(scene.camera.layers):
            raise AgrisimError(f"a material cannot be named '{clash.pop()}', which is a layer already")
        if layers is None:
            return [*scene.camera.default_layers, *["sky"] * view_of(scene).sees_horizon, *self._own]
        names = [layers] if isinstance(layers, str) else list(layers)
        scene.camera.check_layers(names, self._own)
        return names

    def _load(self, scene: Scene, layout: Layout) -> None:
        gpu, view = self._gpu, layout.view
        gpu.values |= uniforms.camera_values(view) | uniforms.light_values(scene.light)
        gpu.values |= terrain_values(layout.surface)
        gpu.defines, gpu.screen_grid = uniforms.defines(scene, layout), uniforms.screen_grid(view)
        self._cards.load(layout, scene.textures)

    def _draw_layers(self, scene: Scene, layout: Layout, names: list[str]) -> dict[str, np.ndarray]:
        gpu = self._gpu
        wanted = {*names, *(scene.camera.all_bands if "multispectral" in names else ())}
        own = {name: one for name, one in self._own.items() if name in wanted}
        direct = {name: one for name, one in DIRECT_LAYERS.items() if name in wanted}
        shaded = bool(wanted - set(ID_LAYERS))
        self._distant.load(scene, layout)
        draw_ground_maps(gpu, self._cards, self._distant, scene, layout, shaded)
        self._ground.load(scene, layout.view)
        if is_mapped(scene, layout):
            self._ground_map.draw(scene, layout)
        if shaded:
            self._ground.shape(layout.view, layout.surface.level)
        # Only the pixels that a card covers are read, so the map needs no clearing.
        depth = gpu.target("depth_buffer", layout.view.size, dtype="depth")
        gpu.start([], depth).clear()
        gpu.start([gpu.target("cards", layout.view.size, 4, "i4")], depth)
        self._cards.draw("card_map", "card_map", only=self._cards.strips)

        images: dict[str, np.ndarray] = {}
        for number, group in enumerate(uniforms.band_groups(scene.camera)):
            first = number == 0
            layers = [name.split(".")[0] for name in group]
            developed = {name: layers.index(name) for name in layers if name in wanted}
            if not (first or developed):
                continue
            bands = uniforms.four_bands(group)
            optics = BandOptics(bands, scene.light, scene.soil)
            from_photo = self._ground.colour_photo(scene, optics, first)
            gpu.values |= uniforms.band_values(bands, optics, scene.light, first)
            gpu.values["clod_colour"] = self._ground.clod_colour(scene, bands)
            gpu.values |= sky_values(scene, layout.view, bands, optics)

            read = {"label": LABEL, **direct} if first else {}
            radiance = RADIANCE[max(scene.sensor.bits, scene.sensor.band_bits)]
            gains = sensor.exposures(scene, optics, self._leaf_cover(layout), from_photo, first)
            gpu.values["exposure"] = gains / sensor.HEADROOM
            self._distant.load_colours(optics, first, radiance if developed else None)
            self._cards.load_colours(optics, first)
            self._draw(scene, layout, [*[radiance] * bool(developed), *read.values(), *[CARD] * first], first)
            if developed:
                images |= sensor.develop(gpu.read(gpu.values[radiance.name], 4), scene, developed, bands)
            for name, one in (own if first else {}).items():
                self._draw(scene, layout, [one], first)
                read[name] = one
            images |= {
                name: gpu.read(gpu.values[one.name], one.material.channels) for name, one in read.items()
            }
        if "sky" in wanted:
            images["sky"] = sky_layer(gpu, layout.view, images["label"])
        return images

    def _draw(self, scene: Scene, layout: Layout, passes: list[Pass], first_group: bool) -> None:
        """Rasterise the scene once, with each pass's material into its own target."""
        gpu, size = self._gpu, layout.view.size
        targets = {one: gpu.target(one.name, size, one.material.channels, one.dtype) for one in passes}
        defines = "#define SHADOWS" * casts_shadows(scene.light)
        depth = gpu.values["depth_buffer"]
        if cleared := [targets[one] for one in passes if one.zero_on_soil or layout.view.sees_horizon]:
            gpu.start(cleared).clear()
        drawn, materials = list(targets.values()), compose_materials(tuple(passes))
        self._cards.shade("cards", "depth_buffer", drawn, materials, defines, further=not first_group)
        # The soil comes after the cards, so that the depth test spares what they hide.
        if on_soil := tuple(one for one in passes if not one.zero_on_soil):
            self._ground.draw(
                [targets[one] for one in on_soil], depth, compose_materials(on_soil), defines, first_group
            )
        radiance = next((one for one in passes if one in RADIANCE.values()), None)
        if radiance and layout.view.sees_horizon:
            draw_sky(gpu, layout.view, targets[radiance])
        self._distant.draw(passes, radiance)

    def _leaf_cover(self, layout: Layout) -> float:
        """Roughly the share of the frame under leaves."""
        cards, view = self._cards.cards, layout.view
        if view.orthographic:  # The tiles of a map must match.
            return _MAP_COVER
        if layout.detail.impostor_pixels:
            return 1 - math.exp(-layout.detail.leaf_area)
        shows = (cards["plant"] >= 0) & view.sees(cards["origin"], np.zeros(1), np.zeros(3))
        area = 0.35 * (cards["length"] * cards["breadth"])[shows].sum()
        return 1 - math.exp(-area / (view.lens.width * view.lens.height * view.metres_per_pixel**2))
