"""What the names that people give to plants and classes mean."""

import functools
import re
import unicodedata
from typing import NamedTuple

from agrisim.io.find import fold

GROUPS = ("grass", "broadleaf")


class _Meaning(NamedTuple):
    name: str
    role: str
    group: str | None = None


_GENERAL = {
    _Meaning("soil", "soil"): "background bg ground dirt baresoil",
    _Meaning("sky", "soil"): "",
    _Meaning("ignore", "ignore"): "ignored void unlabeled unlabelled",
    _Meaning("crop", "crop"): "cropplant",
    _Meaning("weed", "weed"): "weedplant",
    _Meaning("grass", "weed", "grass"): "grasses grassweed monocot",
    _Meaning("broadleaf", "weed", "broadleaf"): "broadleaves broadleaved broadleafweed dicot",
}
# Crops that have no species file, and further names of those that do.
_CROPS = {
    "sugar_beet": "paperbeet betavulgaris",
    "maize": "zeamays",
    "soybean": "soyabean",
    "potato": "potatoes",
    "tomato": "tomatoes",
    "rapeseed": "canola oilseedrape",
    **dict.fromkeys(("barley", "cabbage", "cotton", "leek", "pea", "rice", "sorghum", "spinach"), ""),
}


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(unicodedata.normalize("NFKC", name)))


@functools.cache
def _vocabulary(with_species: bool) -> dict[str, _Meaning]:
    names = [(meaning, others.split()) for meaning, others in _GENERAL.items()]
    if with_species:
        from agrisim.recipe.flora import load_species, shipped_species

        species = {name: load_species(name) for name in shipped_species()}
        names = [(_Meaning(name, s.role, s.group), list(s.names)) for name, s in species.items()]
        names += [(_Meaning(name, "crop"), others.split()) for name, others in _CROPS.items()]
    return {
        _letters(word) + plural: meaning
        for meaning, others in names
        for word in (meaning.name, *others)
        for plural in ("s", "")
    }


@functools.lru_cache(4096)
def _meaning(name: str) -> _Meaning | None:
    """The species files load only for a name that needs them."""
    return _vocabulary(False).get(_letters(name)) or _vocabulary(True).get(_letters(name))


def canonical(name: str) -> str:
    """One spelling for all ways to write a name: `Sugar Beets` and `beet` both give `sugar_beet`."""
    return meaning.name if (meaning := _meaning(name)) else _letters(name)


def role_of(name: str) -> str | None:
    """Soil, crop, weed or ignore, if the name makes that plain."""
    if meaning := _meaning(name):
        return meaning.role
    words = re.findall(r"[^\W\d_]+", fold(name))
    if {"no", "non", "not", "nonweed", "without", "free", "crop", "crops"} & set(words):
        return None
    return "weed" if any(re.fullmatch(r".*weeds?|volunteer", word) for word in words) else None


def group_of(name: str) -> str | None:
    """Grass or broadleaf, where the name alone tells."""
    return meaning.group if (meaning := _meaning(name)) else None
