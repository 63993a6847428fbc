"""Photos as a source of training frames, with a model's labels and plants."""

from functools import cached_property

from agrisim.datasets.read import Dataset
from agrisim.frame import Frame
from agrisim.io.cache import digest
from agrisim.learn.model import Model
from agrisim.learn.photos import unlabelled_origin
from agrisim.learn.plants import plants_of
from agrisim.origin import Origin


class ModelLabelled:
    """A `FrameSource`. Any labels that the photos have are not read. The teacher must not change."""

    synthetic = False

    def __init__(self, photos: Dataset, teacher: Model) -> None:
        self._photos, self._teacher = photos, teacher
        self.name = f"{photos.name}, model-labelled"
        self.long_side, self.mm_per_pixel = photos.long_side, photos.mm_per_pixel
        self.classes = teacher.classes

    def __len__(self) -> int:
        return len(self._photos)

    @cached_property
    def origin(self) -> Origin:
        return unlabelled_origin(self._photos) | self._teacher.origin

    def identity(self, bands: tuple[str, ...]) -> str:
        teacher = self._teacher
        return digest(
            [self._photos.identity(bands), teacher.digest(), repr(teacher.inputs), self.mm_per_pixel]
        )

    def load(self, index: int, bands: tuple[str, ...]) -> Frame:
        teacher = self._teacher
        frame = self._photos.samples[index].load_bands(tuple(dict.fromkeys(bands + teacher.bands)))
        image = teacher.inputs.prepare(frame, self.mm_per_pixel)
        maps = teacher.maps(image)
        frame.layers["label"] = maps.label(image)
        if maps.stems is not None:  # The centres of blobs would teach stems badly.
            plants = plants_of(maps, image, self.classes, frame.label)
            frame.layers["plant"] = plants.ids
            frame.meta["plants"] = [
                {"id": number, "stem": {"pixel": stem}}
                for number, stem in enumerate(plants.stems.tolist(), 1)
            ]
        return frame
