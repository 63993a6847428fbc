"""A model as one ONNX graph, from a raw H×W×C image of any size to its label.

Its resizing equals OpenCV's. `onnx_fixed` builds the graph for one size.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper

from agrisim.errors import AgrisimError
from agrisim.io.output import claim_file
from agrisim.learn.calibration import Calibration
from agrisim.learn.inputs import Inputs
from agrisim.learn.model import Model
from agrisim.learn.onnx_fixed import as_input, build_fixed
from agrisim.learn.onnx_graph import Graph, add_network, bilinear, finished, normalised, session_of, set_facts
from agrisim.learn.onnx_int8 import quantise

_OPSET = 18
_LEAST_AGREEMENT = 0.98
_FLOAT, _DOUBLE, _INT = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64


def _average_down(g: Graph, x: str, size: str, axis: int) -> str:
    """Each new pixel is the mean of the area it covers: a difference of the interpolated running sum."""
    old, new = (
        g("Cast", g("Gather", g("Shape", x), axis), to=_FLOAT),
        g("Cast", g("Gather", size, axis - 2), to=_FLOAT),
    )
    step = g("Div", old, new)
    edges = g("Mul", g("Range", 0.0, g("Add", new, 1.0), 1.0), step)
    whole = g("Min", g("Floor", edges), g("Sub", old, 1.0))
    index = g("Cast", whole, to=_INT)
    fraction = g("Reshape", g("Sub", edges, whole), [-1, 1] if axis == 2 else [-1])
    before = g("Gather", g("CumSum", x, axis, exclusive=1), index, axis=axis)
    sums = g("Add", before, g("Mul", g("Gather", x, index, axis=axis), fraction))
    return g(
        "Div", g("Sub", g("Slice", sums, [1], [1 << 30], [axis]), g("Slice", sums, [0], [-1], [axis])), step
    )


def _resized(g: Graph, inputs: Inputs, x: str, native_mm: float | None) -> str:
    if inputs.frame_size:
        return g("Round", bilinear(g, x, inputs.frame_size[::-1]))
    shape = g("Shape", x, start=2)
    sides, zoom = g("Cast", shape, to=_DOUBLE), inputs.zoom(native_mm)
    factor = np.float64(zoom) if zoom else g("Div", np.float64(inputs.long_side), g("ReduceMax", sides))
    size = g("Max", g("Cast", g("Round", g("Mul", sides, factor)), to=_INT), 1)
    x = bilinear(g, x, g("Max", size, shape))  # Enlarges if need be; averaging then changes nothing.
    return g("Round", _average_down(g, _average_down(g, x, size, 2), size, 3))


def _build(model: Model, native_mm: float | None, dtype: type) -> onnx.ModelProto:
    g = Graph(_OPSET)
    x = g("Unsqueeze", g("Transpose", g("Cast", "image", to=_FLOAT), perm=(2, 0, 1)), [0])
    original = g("Shape", x, start=2)
    x = normalised(g, model, _resized(g, model.inputs, x, native_mm), np.iinfo(dtype).max)
    working = g("Shape", x, start=2)
    padding = g("Concat", [0] * 6, g("Mod", g("Neg", working), model.net.stride), axis=0)
    (logits,) = add_network(g, model, g("Pad", x, padding, mode="edge"))
    logits = g("Squeeze", bilinear(g, g("Slice", logits, [0, 0], working, [2, 3]), original), [0])
    g("Softmax", logits, axis=0, name="probabilities")
    g("Cast", g("ArgMax", logits, axis=0, keepdims=0), to=TensorProto.UINT8, name="label")

    sides: list[str | int] = ["height", "width"]
    image = helper.make_tensor_value_info(
        "image", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [*sides, model.channels]
    )
    outputs = [
        helper.make_tensor_value_info("label", TensorProto.UINT8, sides),
        helper.make_tensor_value_info("probabilities", _FLOAT, [len(model.classes), *sides]),
    ]
    return finished(g, model, native_mm, image, outputs)


def _agreement(
    model: Model, graph: onnx.ModelProto, native_mm: float | None, dtype: type, size: tuple[int, int] | None
) -> float:
    """The share of a blotchy image's pixels to which onnxruntime gives the role that PyTorch does."""
    side = min(round(1.3 * model.inputs.long_side), 1400)
    blotches = np.random.default_rng(0).random((model.channels, 40, 50), np.float32) * np.iinfo(dtype).max
    image: np.ndarray = np.dstack([cv2.resize(plane, size or (side, side * 3 // 4)) for plane in blotches])
    image = image.astype(dtype)
    (label,) = session_of(graph).run(["label"], {"image": as_input(image) if size else image})
    # Classes of one role start as copies, so that in a young model rounding decides between them.
    roles = model.classes.roles
    return float((roles[label] == roles[model.predict(image, native_mm)]).mean())


def export(
    model: Model,
    out: Path,
    native_mm: float | None = None,
    sixteen_bit: bool = False,
    overwrite: bool = False,
    size: tuple[int, int] | None = None,
    int8: Path | None = None,
    say: Callable[..., None] = lambda *lines: None,
) -> float:
    """Writes the graph once onnxruntime agrees with PyTorch, and returns on what share of pixels it does.

    Args:
        size: The width and height of a camera's frames. The graph takes batches of those, and gives stems.
        int8: That camera's photos, on which to calibrate and check an int8 graph. They imply the `size`.
        say: Is told whether int8 was kept.
    """
    if out.suffix.lower() != ".onnx":
        raise AgrisimError(f"{out} does not end in .onnx: give a file name such as model.onnx")
    dtype = np.uint16 if sixteen_bit else np.uint8
    with claim_file(out, overwrite=overwrite) as file:
        calibration = Calibration(int8, model, size, dtype, say) if int8 else None
        size = calibration.size if calibration else size
        graph = build_fixed(model, size, native_mm, dtype) if size else _build(model, native_mm, dtype)
        agreement = _agreement(model, graph, native_mm, dtype, size)
        if agreement < _LEAST_AGREEMENT:
            raise AgrisimError(
                f"onnxruntime agrees with PyTorch on only {agreement:.1%} of pixels: upgrade onnxruntime"
            )
        if calibration:
            quantised = quantise(graph, calibration, model.classes)
            say(str(quantised))
            if quantised.is_faithful:
                graph = quantised.graph
                set_facts(graph, replace(model, origin=model.origin | calibration.origin), native_mm)
        file.write(graph.SerializeToString())
    return agreement
