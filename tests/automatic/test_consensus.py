"""The field's consensus, on patches whose species are known."""

import numpy as np
import pytest
import torch

from agrisim.automatic.asking import worth_labelling
from agrisim.automatic.consensus import consensus
from agrisim.automatic.patches import PlantPatches

GRID, PATCH, PHOTOS = 16, 4, 10


def field(species, seed, noise=1.0):
    """`species` is PHOTOS×GRID×GRID: 0 for soil, 1 for the crop, more for weeds."""
    rng = np.random.default_rng(seed)
    looks = rng.normal(size=(species.max() + 1, 64))[species] + noise * rng.normal(size=(*species.shape, 64))
    masks = [np.kron(photo > 0, np.ones((PATCH, PATCH), bool)) for photo in species]
    return PlantPatches(masks, torch.from_numpy(looks).float()), torch.from_numpy(species[species > 0])


def scattered(seed, chances=(0.4, 0.25, 0.15, 0.1, 0.1)):
    """Plants of 4×4 patches."""
    plants = np.random.default_rng(seed).choice(len(chances), (PHOTOS, GRID // 4, GRID // 4), p=chances)
    return plants.repeat(4, 1).repeat(4, 2)


def right(belief, species):
    return ((belief > 0) == (species == 1)).float().mean().item()


@pytest.mark.parametrize("seed", range(5))
def test_plants_that_look_alike_outvote_a_third_of_mistakes(seed):
    patches, species = field(scattered(seed), seed)
    wrong = torch.from_numpy(np.random.default_rng(seed).random(len(species)) < 0.3)
    first = torch.where((species == 1) != wrong, 3.0, -3.0)
    assert right(first, species) < 0.75
    assert right(consensus(patches, first, torch.zeros_like(first)), species) > 0.97


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("axis", [1, 2])
def test_a_weed_that_is_taken_for_the_crop_is_found_out_by_the_rows(seed, axis):
    species = scattered(seed, (0.5, 0, 0.2, 0.15, 0.15))
    species.swapaxes(axis, 2)[:, :, 6:10] = 1
    patches, species = field(species, seed)
    first = torch.tensor([0, 3.0, 1.0, -3.0, -3.0])[species]
    unknown = torch.zeros_like(first)
    assert (consensus(patches, first, unknown, rows=False)[species == 2] > 0).float().mean() > 0.8
    assert right(consensus(patches, first, unknown), species) > 0.95


def test_two_labelled_photos_put_a_species_right_in_all_the_others():
    patches, species = field(scattered(0), 0)
    first = torch.tensor([0, 3.0, 1.0, -3.0, -3.0])[species]
    known = torch.where(species == 1, 1.0, -1.0) * (patches.photo < 2)
    assert right(consensus(patches, first, 0 * known), species) < 0.85
    assert right(consensus(patches, first, known), species) > 0.95


@pytest.mark.parametrize("belief", [-5.0, 5.0])
def test_a_field_of_one_class_is_not_split_in_two(belief):
    patches, species = field(scattered(0), 0)
    first = belief + torch.from_numpy(np.random.default_rng(0).normal(size=len(species))).float()
    assert ((consensus(patches, first, 0 * first) > 0) == (belief > 0)).float().mean() > 0.97


def test_the_photos_asked_for_show_every_species_between_them():
    species = np.zeros((PHOTOS, GRID, GRID), int)
    species[:, :4, :8] = 1
    species[2:5, 8:] = 2
    species[7, 8:] = 3
    patches, kinds = field(species, 0, noise=0.3)
    belief = torch.where(kinds == 1, 3.0, -3.0)
    asked = worth_labelling(patches, belief, belief, [], 2)
    assert set(np.unique(species[asked])) == {0, 1, 2, 3}
    assert worth_labelling(patches, belief, belief, [2, 3, 4], 1) == [7]
