import pytest

import agrisim as ag
from agrisim.scene.layout import lay_out
from agrisim.scene.textures import shipped
from agrisim.scene.textures.atlas import Atlas


@pytest.mark.parametrize(
    "assignments",
    [
        "weeds.per_m2=3000 camera.height=3 weeds.stage=9 weeds.old=1",
        "weeds.per_m2=1000 camera.height=0.2 weeds.stage=39 weeds.size=5 weeds.size_spread=0",
    ],
)
def test_old_plants_and_those_that_reach_in_count_towards_the_limit(assignments, small):
    with pytest.raises(ag.AgrisimError, match="a frame would hold about"):
        lay_out(small(*assignments.split(), "camera.tilt=0", size=(64, 64)).scene())


def test_a_field_without_plants_has_only_clutter():
    assert (lay_out(ag.Scene()).cards["plant"] == -1).all()


def test_leaves_that_cannot_fit_are_refused_before_they_are_painted(monkeypatch):
    sprites = [sprite for sheet in shipped.organ_sprites("sugar_beet").values() for sprite in sheet]
    assert shipped.leaf_texels("sugar_beet") == sum(sprite.colour[..., 0].size for sprite in sprites)
    monkeypatch.delattr(shipped, "organ_sprites")
    with pytest.raises(ag.AgrisimError, match="leaves do not fit"):
        Atlas(("sugar_beet",) * 200, None)


def test_a_range_of_heights_is_judged_where_it_has_the_most_cards(small):
    dense = ("weeds.per_m2=3000", "weeds.stage=19", "camera.tilt=0", "camera.fov=80")
    small(*dense, "camera.height=[20, 40]")
    with pytest.raises(ag.AgrisimError, match="a frame would hold about"):
        small(*dense, "camera.height=[1, 40]")
