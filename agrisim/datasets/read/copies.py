"""Photos that an annotation tool has exported again, into an image folder beside the originals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from agrisim.datasets.read.captures import BandFile
from agrisim.datasets.read.leaks import Fingerprints, file_fingerprint
from agrisim.io.find import fold
from agrisim.io.images import DamagedImage


def find_copies(
    files: Sequence[BandFile], in_image_folder: Callable[[Path], bool]
) -> dict[BandFile, BandFile]:
    """Each copy with its original, which has the same name and looks the same."""
    originals = defaultdict(list)
    for file in files:
        if file.band == "rgb" and not in_image_folder(file.path):
            originals[fold(file.path.stem)].append(file)
    other_bands = Counter(fold(file.frame) for file in files if file.band != "rgb")
    copies = {}
    for file in (file for file in files if file.band == "rgb" and in_image_folder(file.path)):
        for original in originals.get(fold(file.path.stem), ()):
            takes_nothing_along = (
                fold(file.frame) == fold(original.frame) or not other_bands[fold(file.frame)]
            )
            with suppress(DamagedImage):  # It is named when it is loaded.
                if takes_nothing_along and file_fingerprint(file.path) in Fingerprints(
                    [file_fingerprint(original.path)]
                ):
                    copies[file] = original
    return copies
