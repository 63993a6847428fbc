"""A trained network with all that is needed to use it."""

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import TypeAdapter

from agrisim.classes import Classes
from agrisim.errors import AgrisimError
from agrisim.frame import Frame
from agrisim.learn.devices import training_dtype
from agrisim.learn.inputs import Inputs, WorkingImage
from agrisim.learn.maps import STEM_STRIDE, Maps
from agrisim.learn.networks import Network, create_network
from agrisim.learn.plant_metrics import Guess
from agrisim.learn.plants import Plants, find_plants, plants_of
from agrisim.learn.storage import load_tensors, not_a_model, save_tensors
from agrisim.origin import Origin

_TILE = 1536
_MOST_CHANNELS = 512


def weights_path(model: Path) -> Path:
    """A model is a folder that holds model.safetensors, or such a file itself. `auto` has it in model/."""
    if (model / "model/model.safetensors").is_file() and (model / "review.json").is_file():
        model /= "model"
    return model if model.suffix.lower() == ".safetensors" or model.is_file() else model / "model.safetensors"


@dataclass
class Training:
    """How a model came to be."""

    key: str = ""
    schedule: str = ""
    steps: int = 0
    seed: int = 0
    seconds: float = 0.0
    frames: list[int] = field(default_factory=list)  # Of each source.
    real_share: float = 0.0
    # Whether any took part: in batches, in picking a checkpoint, in making the data, or in an earlier model.
    real_labels: bool = False
    loose_labels: bool = False
    any_scale: bool = False  # Its frames varied so in resolution that their size says nothing of a photo's.
    curve: list[dict[str, float]] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)  # Fingerprints of the frames, to refuse them in a test.


@dataclass
class Model:
    """A network with its bands, scale, classes and history. `ag.train` and `Model.load` give one."""

    net: Network
    network: str
    """The name that `net` was made from."""
    inputs: Inputs
    channels: int
    classes: Classes = field(default_factory=Classes)
    origin: Origin = field(default_factory=Origin)
    """The real photos and labels that went into it."""
    training: Training = field(default_factory=Training)

    @property
    def bands(self) -> tuple[str, ...]:
        return self.inputs.bands

    @property
    def seen(self) -> list[str]:
        return self.training.seen

    def facts(self) -> dict[str, Any]:
        """All but the weights, as JSON values."""
        return {
            "key": self.training.key,
            "network": self.network,
            "classes": self.classes.to_json(),
            "channels": self.channels,
            "inputs": asdict(self.inputs),
            "origin": self.origin.to_json(),
            "training": asdict(self.training),
        }

    def digest(self) -> str:
        """Tells sets of weights apart."""
        state = self.net.state_dict().values()
        return hashlib.sha256(b"".join(tensor.cpu().numpy().tobytes() for tensor in state)).hexdigest()[:16]

    def save(self, path: Path | str) -> None:
        """Write a .safetensors file, or model.safetensors in a folder."""
        save_tensors(weights_path(Path(path)), self.net.state_dict(), self.facts())

    @classmethod
    def load(cls, path: Path | str, device: torch.device | str = "cpu") -> Self:
        """Read what `save` or training wrote, in any format so far. Nothing is downloaded or unpickled."""
        path = weights_path(Path(path))
        tensors, facts = load_tensors(path)
        try:
            described = _read_facts(_from_format_1(facts) if facts["format"] == 1 else facts)
            names = described["inputs"].channel_names(described["channels"])
            with torch.random.fork_rng(devices=[]):
                stems = any(name.startswith("stem_head.") for name in tensors)
                net = create_network(
                    described["network"], names, len(described["classes"]), False, stems=stems
                )
            net.load_state_dict(tensors)
        except (KeyError, TypeError, ValueError, AttributeError, RuntimeError):
            raise not_a_model(path) from None
        return cls(place(net, device).eval(), **described)

    def predict(self, image: np.ndarray | Frame, mm_per_pixel: float | None = None) -> np.ndarray:
        """Label one image.

        Args:
            image: A frame with the model's bands, or an H×W×C array of 8 or 16 bits whose channels are
                red, green, blue and then the other bands in alphabetical order.
            mm_per_pixel: Its ground resolution. Without it, the image is taken to cover as much ground as
                the training frames did.

        Returns:
            H×W uint8 indices into `classes`, with 255 where a frame is transparent.
        """
        return self.label(self._prepare(image, mm_per_pixel))

    def plants(self, image: np.ndarray | Frame, mm_per_pixel: float | None = None) -> Plants:
        """Find each plant of one image, with its class and stem. The arguments are those of `predict`."""
        prepared = self._prepare(image, mm_per_pixel)
        return find_plants(self.maps(prepared), prepared, self.classes)

    def _prepare(self, image: np.ndarray | Frame, mm_per_pixel: float | None) -> WorkingImage:
        self.inputs.for_frames(mm_per_pixel, None)
        if not isinstance(image, Frame):
            pixels = np.atleast_3d(image)
            if pixels.dtype not in (np.uint8, np.uint16) or pixels.shape[2:] != (self.channels,):
                raise AgrisimError(
                    f"the model takes H×W×{self.channels} of uint8 or uint16, "
                    f"not {pixels.shape} of {pixels.dtype}"
                )
            ends = np.cumsum(list(self.inputs.band_channels(self.channels).values()))
            image = Frame(dict(zip(self.bands, np.split(pixels, ends[:-1], 2), strict=True)))
        if missing := [band for band in self.bands if band not in image.layers]:
            raise AgrisimError(f"the frame has no {missing[0]} band, which the model needs")
        return self.inputs.prepare(image, mm_per_pixel)

    def segment(self, frame: Frame, native_mm: float | None) -> np.ndarray:
        """As `predict`, but a resolution that the model cannot use is passed over."""
        return self.label(self.inputs.prepare(frame, native_mm))

    def guess(self, frame: Frame, native_mm: float | None) -> Guess:
        """As `segment`, with the plants, for scoring."""
        image = self.inputs.prepare(frame, native_mm)
        maps = self.maps(image)
        label = maps.label(image)
        plants = plants_of(maps, image, self.classes, label)
        return Guess(label, plants.stems, plants.kind, plants.ids)

    def label(self, image: WorkingImage) -> np.ndarray:
        """Of what `inputs.prepare` gave, at the frame's own size."""
        return self.maps(image).label(image)

    @torch.inference_mode()
    def maps(self, image: WorkingImage) -> Maps:
        """All that the network says about an image, which it takes tile by tile."""
        height, width, channels = image.pixels.shape
        if channels != self.channels:
            raise AgrisimError(f"the model takes {self.channels} channels but the image has {channels}")
        margins = np.empty((len(self.classes) - 1, height, width), np.float32)
        cells = (3, -(-height // STEM_STRIDE), -(-width // STEM_STRIDE))
        stems = None if self.net.stem_head is None else np.empty(cells, np.float32)
        for rows, kept_rows in _tiles(height, self.net.margin):
            for columns, kept_columns in _tiles(width, self.net.margin):
                logits, found = self._outputs(image.normalised(rows, columns))
                logits = logits[:, kept_rows, kept_columns]
                margins[:, rows, columns][:, kept_rows, kept_columns] = logits[1:] - logits[:1]
                if stems is not None and found is not None:
                    kept = np.s_[:, _cells(kept_rows), _cells(kept_columns)]
                    stems[:, _cells(rows), _cells(columns)][kept] = found[kept]
        return Maps(margins, stems)

    def _outputs(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        x = as_batch(pixels, self.net.stride, self.net.device)
        logits, stems = self.net.outputs(x, training_dtype(x.device))
        rows, columns = slice(0, pixels.shape[0]), slice(0, pixels.shape[1])
        if stems is None:
            return _array(logits[0, :, rows, columns]), None
        return _array(logits[0, :, rows, columns]), _array(stems[0, :, _cells(rows), _cells(columns)])


def as_batch(pixels: np.ndarray, stride: int, device: torch.device) -> torch.Tensor:
    """An H×W×C image as 1×C×H×W, with its edges repeated until its sides are multiples of `stride`."""
    x = torch.from_numpy(pixels)[None].permute(0, 3, 1, 2).to(device)
    padding = (0, -x.shape[3] % stride, 0, -x.shape[2] % stride)
    return F.pad(x, padding, "replicate") if any(padding) else x


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.to("cpu", torch.float32, memory_format=torch.contiguous_format).numpy()


def _cells(pixels: slice) -> slice:
    return slice(pixels.start // STEM_STRIDE, -(-pixels.stop // STEM_STRIDE))


def _read_facts(facts: dict[str, Any]) -> dict[str, Any]:
    """The inverse of `Model.facts`: every field but `net`."""
    if not 1 <= facts["channels"] <= _MOST_CHANNELS:
        raise ValueError("channels")
    return {
        "network": facts["network"],
        "inputs": TypeAdapter(Inputs).validate_python(facts["inputs"]),
        "channels": facts["channels"],
        "classes": Classes.from_json(facts["classes"]),
        "origin": Origin.from_json(facts["origin"]),
        "training": TypeAdapter(Training).validate_python(facts["training"]),
    }


def _from_format_1(facts: dict[str, Any]) -> dict[str, Any]:
    """Those were all Bonnet. They do not say which of the frames that they saw were real."""
    paper = {"frame_size": (512, 384), "normalisation": "fixed"}
    inputs = facts["inputs"] | (paper if facts["inputs"]["paper"] else {"normalisation": "standard"})
    real = facts["training"]["real_labels"]
    origin = Origin(unlisted_photos=real, unlisted_labels=real)
    return facts | {"network": "bonnet", "inputs": inputs, "origin": origin.to_json()}


def place(net: Network, device: torch.device | str) -> Network:
    return net.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def _tiles(length: int, margin: int) -> list[tuple[slice, slice]]:
    """What to feed to the network, and which part of its answer to keep."""
    if length <= _TILE + margin:
        return [(slice(0, length), slice(0, length))]
    spans = [(max(0, start - margin), start) for start in range(0, length, _TILE)]
    return [
        (slice(low, start + _TILE + margin), slice(start - low, start - low + _TILE)) for low, start in spans
    ]
