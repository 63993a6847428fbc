"""What is done only for speed must not show in the frame."""

import numpy as np
import pytest

import agrisim as ag
from agrisim.render import cards, gpu, optics, sensor
from agrisim.render.geometry import trimmed_widths
from agrisim.scene.textures.atlas import Atlas


def test_the_shaders_that_gpus_get_draw_the_same(small, renderer, monkeypatch):
    scene = small("light.diffuse=0.2", "sensor.blur=1.5", "sensor.jpeg=100").scene(0, 3)
    rewritten = renderer.render(scene)
    monkeypatch.setattr(gpu, "with_flat_uniforms", lambda *sources: sources)
    with ag.Renderer() as other:
        plain = other.render(scene)
    assert plain.meta == rewritten.meta
    for name, image in plain.layers.items():
        assert np.abs(image.astype(int) - rewritten.layers[name]).mean() < 0.001, name


@pytest.mark.parametrize("index", range(4))
def test_the_cards_left_out_would_not_have_shown(index, small, renderer, monkeypatch):
    settings = ("camera.height=0.6", "camera.tilt=[0, 35]", "crop.stage=[14, 33]", "light.diffuse=0.2")
    scene = small(*settings, "light.elevation=[10, 70]", "light.softness=[0, 25]").scene(1, index)
    culled = renderer.render(scene, ["rgb", "leaf"], describe=False)
    balls = cards.bounding_balls
    monkeypatch.setattr(
        cards, "bounding_balls", lambda all_cards: (balls(all_cards)[0], 99 + all_cards["length"])
    )
    whole = renderer.render(scene, ["rgb", "leaf"], describe=False)
    assert all(np.array_equal(image, culled.layers[name]) for name, image in whole.layers.items())


def test_trimmed_strips_hold_all_of_their_sprites():
    atlas = Atlas(("sugar_beet", "cirsium_arvense", "galium_aparine"), None)
    boxes = (atlas._rects * (atlas.mask.shape[::-1] * 2)).round().astype(int)
    for grid in ((4, 14), (2, 7), (2, 3)):
        widths = trimmed_widths(atlas.half_widths, grid) / 255
        assert widths.mean() < 0.85
        for (x, y, width, height), by_row in zip(boxes, widths, strict=True):
            row, column = np.nonzero(atlas.mask[y : y + height, x : x + width] >= 128)
            allowed = np.interp(1 - (row + 0.5) / height, np.linspace(0, 1, len(by_row)), by_row)
            assert (np.abs(2 * (column + 0.5) / width - 1) < allowed).all()


@pytest.mark.parametrize(("blur", "motion"), [(0.5, 0), (0.75, 0), (1.2, 2), (0, 9), (8, 30)])
def test_a_blur_has_its_width(blur, motion):
    kernel = optics.blur_kernel(blur, motion)
    assert kernel.sum() == pytest.approx(1)
    variance = kernel @ (np.arange(len(kernel)) - len(kernel) // 2) ** 2
    assert variance**0.5 == pytest.approx(np.hypot(blur, motion / 12**0.5), rel=0.1)


def test_the_sensors_strips_leave_no_seams(small, renderer, monkeypatch):
    scene = small("sensor={blur: 2, motion: 9, noise: 0, glare: 0.2, jpeg: 100, sharpen: 0}").scene()
    whole = renderer.render(scene)
    monkeypatch.setattr(sensor, "_STRIP", 7 * whole.rgb.shape[1])
    assert np.abs(renderer.render(scene).rgb.astype(int) - whole.rgb).max() <= 1


def test_the_widest_blur_keeps_a_bands_mean(small, renderer):
    sharp, blurred = (
        renderer.render(small("camera.model=rededge-mx", f"sensor.blur={blur}", "sensor.motion=30").scene())
        for blur in (0, 8)
    )
    assert blurred.red_edge.mean() == pytest.approx(sharp.red_edge.mean(), rel=0.05)
    assert blurred.red_edge.std() < sharp.red_edge.std()


@pytest.mark.parametrize("clod_size", [0.2, 4])
def test_the_roughest_soil_fits_in_its_map(clod_size, small, renderer):
    rough = ("soil.clods=1", "soil.lumps=1", "soil.grain=3", "soil.furrows=0.05", "soil.tracks=1")
    renderer.render(small(*rough, f"soil.clod_size={clod_size}").scene(), ["depth"], describe=False)
    with renderer._context:
        heights = np.frombuffer(renderer._gpu.values["soil_map"].read(), np.int32) >> 17
    assert 1000 < np.abs(heights).max() < 16383
