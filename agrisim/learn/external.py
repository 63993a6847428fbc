"""An exported ONNX file, which is scored without PyTorch."""

import json
from pathlib import Path

import numpy as np
from scipy.special import logit

from agrisim.classes import Classes
from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.frame import Frame
from agrisim.learn.inputs import WorkingImage, stack_bands
from agrisim.learn.maps import OFFSET_UNIT, STEM_STRIDE, Maps
from agrisim.learn.plant_metrics import Guess
from agrisim.learn.plants import plants_of
from agrisim.origin import Origin


class OnnxModel:
    """What `export-onnx` wrote. The graph does its own resizing."""

    def __init__(self, path: Path) -> None:
        require("onnx", "onnxruntime")
        import onnxruntime

        try:
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(), providers=["CPUExecutionProvider"]
            )
            stored = self._session.get_modelmeta().custom_metadata_map
            # Format 1 stored only these two.
            facts = json.loads(stored.get("agrisim", "{}")) or {
                k: json.loads(stored[k]) for k in ("classes", "inputs")
            }
            self.bands, self.classes = tuple(facts["inputs"]["bands"]), Classes.from_json(facts["classes"])
            self.origin = Origin.from_json(facts.get("origin", {"unlisted_labels": True}))
            self.seen: list[str] = facts.get("training", {}).get("seen", [])
            self._outputs = [output.name for output in self._session.get_outputs()]
        except OSError:
            raise
        except Exception:  # onnxruntime's errors have no base class of their own.
            raise AgrisimError(
                f"{path} is damaged or not from `agrisim export-onnx`: run it yourself and score its masks"
            ) from None

    def segment(self, frame: Frame, native_mm: float | None) -> np.ndarray:
        return self._run(frame)["label"]

    def guess(self, frame: Frame, native_mm: float | None) -> Guess:
        return guess_of(self._run(frame), self.classes)

    def _run(self, frame: Frame) -> dict[str, np.ndarray]:
        image, taken = stack_bands(frame, self.bands), self._session.get_inputs()[0]
        if image.shape[2] != taken.shape[-1]:
            raise AgrisimError(
                f"the model takes {taken.shape[-1]} channels but the image has {image.shape[2]}"
            )
        fixed = len(taken.shape) == 4
        if fixed and list(image.shape) != taken.shape[1:]:
            ours, theirs = (f"{shape[-2]}×{shape[-3]}" for shape in (taken.shape, image.shape))
            raise AgrisimError(f"the ONNX file takes frames of {ours}, not {theirs}: export it for that size")
        kind = "float" if fixed and image.dtype == np.uint16 else image.dtype
        if taken.type != f"tensor({kind})":
            raise AgrisimError(f"the ONNX file does not take {image.dtype} images: export it for their depth")
        if fixed:
            batch = image[None].astype(np.float32 if kind == "float" else np.uint8)
            outputs = self._session.run(self._outputs, {"image": batch})
            return {name: output[0] for name, output in zip(self._outputs, outputs, strict=True)}
        return {"label": self._session.run(["label"], {"image": image})[0]}


def guess_of(found: dict[str, np.ndarray], classes: Classes) -> Guess:
    """From a graph's outputs for one frame."""
    if "logits" not in found:
        return Guess(found["label"])
    label, stems, logits = found["label"], found["stems"], found["logits"]
    # Back to the network's own maps, which are then read as `predict` reads them.
    zoom = np.divide(logits.shape[:0:-1], label.shape[::-1])[:, None, None]
    centres = (np.indices(stems.shape[1:])[::-1] + 0.5) * STEM_STRIDE
    offsets = ((stems[1:] + 0.5) * zoom - centres) / OFFSET_UNIT
    maps = Maps(logits[1:] - logits[:1], np.concatenate([logit(stems[:1]), offsets]).astype(np.float32))
    image = WorkingImage(logits[0, ..., None], np.zeros(1), np.ones(1), label.shape)
    plants = plants_of(maps, image, classes, label)
    return Guess(label, plants.stems, plants.kind, plants.ids)
