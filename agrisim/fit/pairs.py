"""Which files of a folder are the field's photos, and which NIR image goes with each."""

import re
from pathlib import Path

from agrisim.datasets.read.images import images_in, subfolders
from agrisim.datasets.read.layouts import SPLIT_FOLDERS, find_parts
from agrisim.errors import AgrisimError

FEWEST = 5
TEXTURES = "textures"
_BAND_IN_NAME = r"^{0}[_\- ]|[_\- ]{0}$"

Pair = tuple[Path, Path | None]  # RGB, and NIR if there is any


def home_of(folder: Path) -> Path:
    """Where the photos' NIR and label folders would be: beside a folder such as `rgb`, otherwise in it."""
    here = folder.resolve()
    return here.parent if here.name.casefold() in ("rgb", "images", "image", "img", "imgs") else folder


def _pairs_in(folder: Path) -> list[Pair]:
    """NIR lies beside its RGB under a name with `nir` in it, or in a folder of that name."""
    files = images_in(folder)
    is_nir = re.compile(_BAND_IN_NAME.format("nir"))
    nir = {is_nir.sub("", stem): path for stem, path in files.items() if is_nir.search(stem)}
    nir |= images_in(subfolders(home_of(folder)).get("nir"), is_nir.pattern)
    return [
        (path, nir.get(re.sub(_BAND_IN_NAME.format("rgb"), "", stem)))
        for stem, path in files.items()
        if not is_nir.search(stem)
    ]


def find_pairs(folder: Path) -> list[Pair]:
    """The RGB photos of a folder, or of a dataset's training split, each with its NIR partner if any."""
    if not folder.is_dir():
        raise AgrisimError(f"{folder} is not a folder: give the folder that holds the photos")
    if len(own := _pairs_in(folder)) >= FEWEST:
        return own
    splits: dict[Path, str | None] = {}
    for where, part in find_parts(folder):
        if where != folder and (part.rendered or where.parent.name == TEXTURES):
            continue  # what an earlier fit or render left among the photos
        named = [SPLIT_FOLDERS.get(name.casefold()) for name in where.relative_to(folder).parts]
        for key, path in part.bands.get("rgb", {}).items():
            splits[path] = next(filter(None, (part.splits.get(key), *named)), None)
    # Whoever names a held-back split itself means it.
    held_back = ("val", "test") if "train" in splits.values() else ()
    pairs = [pair for home in dict.fromkeys(path.parent for path in splits) for pair in _pairs_in(home)]
    return max(own, [pair for pair in pairs if splits.get(pair[0]) not in held_back], key=len)
