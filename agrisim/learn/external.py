"""An exported ONNX file, which is scored without PyTorch."""

import json
from pathlib import Path

import numpy as np

from agrisim.classes import Classes
from agrisim.errors import AgrisimError
from agrisim.extras import require
from agrisim.frame import Frame
from agrisim.learn.inputs import stack_bands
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
        except OSError:
            raise
        except Exception:  # onnxruntime's errors have no base class of their own.
            raise AgrisimError(
                f"{path} is damaged or not from `agrisim export-onnx`: run it yourself and score its masks"
            ) from None

    def segment(self, frame: Frame, native_mm: float | None) -> np.ndarray:
        image, taken = stack_bands(frame, self.bands), self._session.get_inputs()[0]
        if image.shape[2] != taken.shape[2]:
            raise AgrisimError(
                f"the model takes {taken.shape[2]} channels but the image has {image.shape[2]}"
            )
        if taken.type != f"tensor({image.dtype})":
            raise AgrisimError(f"the ONNX file does not take {image.dtype} images: export it for their depth")
        return self._session.run(["label"], {"image": image})[0]
