import numpy as np
import pytest

from agrisim import Camera, Soil, Sun
from agrisim.scene.spectra import WAVELENGTHS, BandOptics, leaf_spectrum, soil_spectrum


def at(spectrum, nm):
    return np.interp(nm, WAVELENGTHS, spectrum)


@pytest.mark.parametrize("chlorophyll", [25, 40, 60])
def test_leaves_show_a_red_edge(chlorophyll):
    reflected, transmitted = leaf_spectrum(chlorophyll)
    assert 690 <= WAVELENGTHS[np.diff(reflected).argmax()] <= 735
    assert at(reflected, 670) < 0.07 < 0.1 < at(reflected, 550) < 0.22
    assert 0.42 < at(reflected, 850) < 0.52
    assert 0.4 < at(transmitted, 850) < 0.52
    assert (reflected + transmitted < 1).all()


def test_soil_matches_published_dry_and_wet_reflectance():
    soil = Soil(brightness=0.26)
    assert at(soil_spectrum(soil), [550, 850]) == pytest.approx([0.26, 0.41], abs=0.02)
    assert at(soil_spectrum(soil, moisture=1), [550, 850]) == pytest.approx([0.03, 0.07], abs=0.01)


@pytest.mark.parametrize("model", ["rededge-mx", "sequoia", "mavic-3m"])
def test_ndvi_of_leaf_and_soil_is_in_the_usual_ranges(model):
    bands = Camera(model=model).all_bands
    optics = BandOptics([bands["red"], bands["red_edge"], bands["nir"]], Sun(), Soil())
    leaf, soil = ((nir - red) / (nir + red) for red, _, nir in (optics.leaf, optics.soil))
    assert 0.7 < leaf < 0.9
    assert 0.03 < soil < 0.25
    assert optics.leaf[0] < optics.leaf[1] < optics.leaf[2]


def test_the_sky_is_bluer_than_the_sun():
    spec = Camera().spec
    optics = BandOptics([spec.red, spec.blue], Sun(), Soil())
    assert optics.fill[1] > optics.fill[0]
    assert optics.fill + optics.source == pytest.approx(1)
