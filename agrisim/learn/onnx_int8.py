"""A fixed-shape graph with its convolutions in int8, as far as that does no harm."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnxruntime import quantization

from agrisim.classes import Classes
from agrisim.errors import AgrisimError
from agrisim.learn.calibration import Calibration
from agrisim.learn.onnx_graph import NETWORK, session_of

MOST_LOSS = 1.0
"""In points of plant IoU."""
# Rounding on a fine grid moves the edges of leaves, so each further try keeps more of those layers in float.
_FINEST_STRIDES = (1, 4, 8, 16)
# TensorRT takes only a zero point of 0, and no 32-bit biases.
_OPTIONS = {"ActivationSymmetric": True, "QuantizeBias": False, "DedicatedQDQPair": True}


class Quantised(NamedTuple):
    graph: onnx.ModelProto
    loss: float
    by_labels: bool
    layers: int
    of_layers: int

    @property
    def is_faithful(self) -> bool:
        return self.loss < MOST_LOSS

    def __str__(self) -> str:
        truth = "these photos' labels" if self.by_labels else "the float model's labels"
        done = f"{self.layers} of {self.of_layers} convolutions in int8"
        done += f" change plant IoU by {-self.loss:+.2f} against {truth}"
        if self.is_faithful:
            return f"Kept: {done}"
        hint = "" if self.by_labels else ". Labelled photos would show the true cost, which may be less"
        return f"The file stays in float: even {done}{hint}"


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, images: Calibration) -> None:
        self._feeds = ({"image": image} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantise(graph: onnx.ModelProto, images: Calibration, classes: Classes) -> Quantised:
    """The most that can be quantised faithfully, or else the least that was tried."""
    expected = list(_labels(graph, images))
    if not any(label.any() for label in expected):
        raise AgrisimError("the model finds no plant in the `int8=` photos: give photos with crop and weeds")
    before, strides = images.plant_iou(expected, expected, classes), _strides(graph)
    tries = [tuple(name for name, own in strides.items() if own >= finest) for finest in _FINEST_STRIDES]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        quantization.quant_pre_process(graph, source, skip_optimization=True, skip_symbolic_shape=True)
        for names in filter(None, dict.fromkeys(tries)):
            quantization.quantize_static(
                source,
                target,
                _Reader(images),
                op_types_to_quantize=["Conv"],
                nodes_to_quantize=list(names),
                per_channel=True,
                extra_options=_OPTIONS,
            )
            tried = onnx.load(target)
            loss = before - images.plant_iou(_labels(tried, images), expected, classes)
            result = Quantised(tried, loss, images.labelled, len(names), len(strides))
            if result.is_faithful:
                break
    return result


def _labels(graph: onnx.ModelProto, images: Calibration) -> Iterator[np.ndarray]:
    session = session_of(graph)
    return (session.run(["label"], {"image": image})[0][0] for image in images)


def _strides(graph: onnx.ModelProto) -> dict[str, float]:
    """Of each convolution's input. Depthwise ones are left out, since they hold little of the work."""
    inferred = onnx.shape_inference.infer_shapes(graph, data_prop=True).graph.value_info
    widths = {
        value.name: dims[-1].dim_value for value in inferred if (dims := value.type.tensor_type.shape.dim)
    }
    return {
        node.name: widths[f"{NETWORK}pixels"] / widths[node.input[0]]
        for node in graph.graph.node
        if node.op_type == "Conv"
        and node.name.startswith(NETWORK)
        and not any(field.name == "group" and field.i > 1 for field in node.attribute)
    }
