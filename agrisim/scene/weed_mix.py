"""Which weeds one field has, and how many of each."""

import random
from pathlib import Path

from agrisim.recipe.flora import generated_name, load_species, shipped_crops
from agrisim.recipe.generated import draw_number, leaf_family
from agrisim.recipe.stands import GENERATED, VOLUNTEERS, Weeds

_GENERATED_SPECIES = 4
_RARE = 0.02  # of the commonest species' weight


def field_mix(weeds: Weeds, crops: list[str], key: int) -> dict[str, float]:
    """Weights by species. Volunteers are of one shipped crop that is not among `crops`."""
    mix: dict[str, float] = {}
    # The weeds that look like the crop are the ones that a net must learn to tell from it.
    alike = [leaf_family(load_species(crop)) for crop in crops[:1]]
    for entry, weight in weeds.species.items():
        rng = random.Random(f"{key}/{Path(entry).name}")
        names = [entry]
        if entry == GENERATED:
            families = [*alike, *[None] * (_GENERATED_SPECIES - len(alike))]
            names = [generated_name(draw_number(rng, family)) for family in families]
        elif entry == VOLUNTEERS:
            others = [name for name in shipped_crops() if name not in crops]
            names = rng.sample(others, min(len(others), 1))
        for name in names:
            favour = weeds.lookalikes if leaf_family(load_species(name)) in alike else 1
            luck = rng.lognormvariate(0, 2.5 * weeds.dominance)
            mix[name] = mix.get(name, 0) + weight / len(names) * favour * luck
    least = _RARE * max(mix.values(), default=0) * bool(weeds.dominance)
    return {name: weight for name, weight in mix.items() if weight > least}


def possible_species(weeds: Weeds) -> set[str]:
    """What any field of this mix can have, with one entry for all generated species."""
    named = weeds.species.keys() - {VOLUNTEERS}
    return named | set(shipped_crops() if VOLUNTEERS in weeds.species else ())
