"""One run of `predict`, over photos, recordings and maps."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from agrisim.io.images import DamagedImage
from agrisim.learn.resolutions import Resolutions
from agrisim.prediction.choose import Choice, Say
from agrisim.prediction.material import Material
from agrisim.prediction.orthomosaic import MapOptions, predict_orthomosaic
from agrisim.prediction.orthomosaic.run import finished_maps
from agrisim.prediction.photos import Predictions, predicting, write_photos
from agrisim.prediction.video.run import VideoOptions, predict_recording
from agrisim.wording import counted

Watch = Callable[[str, int], AbstractContextManager[Callable[[int, float | None], None]]]


def predict_all(
    choice: Choice,
    material: Material,
    out: Path,
    video: VideoOptions,
    mapping: MapOptions,
    extras: set[str],
    long_side: int | None,
    say: Say,
    watch: Watch,
) -> Predictions:
    """`video` holds the resolution and `overwrite` for photos too."""
    mm_per_pixel, overwrite, photos = video.mm_per_pixel, video.overwrite, material.photos
    only_maps = not (photos or material.recordings)
    for note in (*material.notes, *_unused(material, extras, mm_per_pixel, long_side)):
        say(note)
    model = choice.model if only_maps else choice.scaled(material, mm_per_pixel, long_side, say, out)
    result = Predictions(skipped=list(material.skipped))

    def announce(what: str, scale: str) -> None:
        say(f"Predicting {what} ({'+'.join(model.bands)}), {scale}")

    @contextmanager
    def one(title: str) -> Iterator[Callable[[int, int], None]]:
        """Shows its progress, and skips it if it is damaged."""
        with ExitStack() as stack:
            bars: list[Callable[[int, float | None], None]] = []

            def progress(done: int, total: int) -> None:
                if not bars:
                    bars.append(stack.enter_context(watch(title, total)))
                bars[0](done, None)

            try:
                yield progress
            except DamagedImage as fault:
                result.skipped.append(str(fault))

    samples = None if only_maps else photos
    with predicting(model, samples, out, mm_per_pixel, overwrite, extras, result) as files:
        mapped = finished_maps(files.output)
        for sample in (sample for sample in material.maps if sample.name not in mapped):
            files.earlier_mask(sample, overwrite)  # Refuses to replace another photo's.
        if photos:
            scale = Resolutions(photos, mm_per_pixel).describe(model.inputs)
            announce(counted(len(photos), "image"), f"{scale} for the network")
            with watch("Predicting", len(photos)) as bar:
                write_photos(
                    model, photos, files, mm_per_pixel, overwrite, lambda done: bar(done, None), result
                )
        for name, recording in material.recordings.items():
            announce(str(recording.path), f"{model.inputs.describe_scale(mm_per_pixel)} for the network")
            with one(name) as progress:
                done = predict_recording(model, recording.path, files.output, video, progress, name=name)
                result.recordings.append(done)
                for note in done.notes:
                    say(note)
        for sample in material.maps:
            announce(str(sample.image), "at the scale of its tags")
            with one(sample.name) as progress:
                result.maps.append(
                    predict_orthomosaic(
                        choice.model, sample.image, files.output, mapping, progress, name=sample.name, say=say
                    )
                )
                result.masks[sample.name] = result.maps[-1].mask
    return result


def _unused(
    material: Material, extras: set[str], mm_per_pixel: float | None, long_side: int | None
) -> Iterator[str]:
    if extras and (material.recordings or material.maps):
        yield "`instances=` and `confidence=` are for photos: recordings and maps get neither"
    if material.maps and (mm_per_pixel is not None or long_side is not None):
        yield "maps go by their tags, not by `mm_per_pixel=` or `long_side=`: `resolution=` sets their scale"
