"""A model as an ONNX graph for batches of one camera's frames, in operators that TensorRT takes."""

import math

import numpy as np
import onnx
from onnx import TensorProto, helper

from agrisim.errors import AgrisimError
from agrisim.learn.maps import OFFSET_UNIT, STEM_STRIDE
from agrisim.learn.model import Model
from agrisim.learn.onnx_graph import Graph, add_network, bilinear, finished, normalised

LONGEST_SIDE = 8192
_LONGEST_WORKING_SIDE = 4096  # The graph takes a frame whole, not in tiles.
_OPSET = 20  # The first with Gelu, which is much quicker than its five parts.
_FLOAT = TensorProto.FLOAT
# Those of TensorRT 10's support matrix that image networks use.
TENSORRT_OPERATORS = frozenset(
    """
    Add ArgMax AveragePool BatchNormalization Cast Clip Concat Constant Conv ConvTranspose DepthToSpace
    DequantizeLinear Div Equal Erf Expand Flatten Gather Gelu Gemm GlobalAveragePool Greater HardSigmoid
    HardSwish Identity LayerNormalization LeakyRelu MatMul Max MaxPool Min Mul Neg Pad Pow PRelu
    QuantizeLinear Reciprocal ReduceL2 ReduceMax ReduceMean ReduceSum Relu Reshape Resize Round Shape
    Sigmoid Slice Softmax Split Sqrt Squeeze Sub Tanh Transpose Unsqueeze Where
    """.split()  # noqa: SIM905
)


def _average_down(g: Graph, x: str, old: int, new: int, axis: int) -> str:
    """Each new pixel is the mean of the area that it covers."""
    edges = np.arange(new + 1) * old / new
    taps = edges[:-1].astype(np.int64) + np.arange(math.ceil(old / new) + 1)[:, None]
    shares = (np.minimum(taps + 1, edges[1:]) - np.maximum(taps, edges[:-1])).clip(0) * new / old
    total = None
    for tap, share in zip(taps.clip(max=old - 1), shares.astype(np.float32), strict=True):
        if share.any():
            term = g("Mul", g("Gather", x, tap, axis=axis), share[:, None] if axis == 2 else share)
            total = g("Add", total, term) if total else term
    return total or x


def _resized(g: Graph, x: str, size: tuple[int, int], working: tuple[int, int], squeezed: bool) -> str:
    """As `Inputs.prepare` does it."""
    if size == working:
        return x
    if squeezed or working[0] >= size[0]:
        return g("Round", bilinear(g, x, working[::-1]))
    return g("Round", _average_down(g, _average_down(g, x, size[1], working[1], 2), size[0], working[0], 3))


def _stems(g: Graph, maps: str, size: tuple[int, int], working: tuple[int, int]) -> tuple[int, ...]:
    """Adds the output `stems`, with places in the frame's own pixels, and returns its shape for one frame."""
    cells = [-(-side // STEM_STRIDE) for side in working[::-1]]
    zoom = np.divide(size, working)[:, None, None]
    centres = (np.indices(cells)[::-1] + 0.5) * STEM_STRIDE * zoom - 0.5
    logit, offsets = (g("Slice", maps, [a, 0, 0], [b, *cells], [1, 2, 3]) for a, b in ((0, 1), (1, 3)))
    places = g("Add", g("Mul", offsets, np.float32(OFFSET_UNIT * zoom)), np.float32(centres))
    g("Concat", g("Sigmoid", logit), places, axis=1, name="stems")
    return 3, *cells


def as_input(image: np.ndarray) -> np.ndarray:
    """A batch of one. TensorRT has no 16-bit integers, so such frames come as floats."""
    return image[None] if image.dtype == np.uint8 else image[None].astype(np.float32)


def build_fixed(model: Model, size: tuple[int, int], native_mm: float | None, dtype: type) -> onnx.ModelProto:
    """For frames of this width and height."""
    if not 16 <= min(size) <= max(size) <= LONGEST_SIDE:
        raise AgrisimError(f"a frame's sides must be from 16 to {LONGEST_SIDE} pixels: check `size=`")
    g, working = Graph(_OPSET), model.inputs.size_for(*size, native_mm)
    if max(working) > _LONGEST_WORKING_SIDE:
        raise AgrisimError(
            f"the network would take {max(working)} pixels at once, and {_LONGEST_WORKING_SIDE} is the most: "
            "export it for a part of the frame, or check the scale"
        )
    x = g("Transpose", g("Cast", "image", to=_FLOAT), perm=(0, 3, 1, 2))
    x = normalised(
        g, model, _resized(g, x, size, working, bool(model.inputs.frame_size)), np.iinfo(dtype).max
    )
    right, below = (-side % model.net.stride for side in working)
    x = g("Pad", x, [0] * 6 + [below, right], mode="edge") if right or below else x
    logits, *maps = add_network(g, model, x, (working[1] + below, working[0] + right))
    logits = g("Slice", logits, [0, 0], working[::-1], [2, 3]) if right or below else logits
    logits = g("Identity", logits, name="logits") if maps else logits
    logits = logits if size == working else bilinear(g, logits, size[::-1])
    # TensorRT makes bytes from floats only.
    g(
        "Cast",
        g("Cast", g("ArgMax", logits, axis=1, keepdims=0), to=_FLOAT),
        to=TensorProto.UINT8,
        name="label",
    )

    def batch_of(name: str, kind: int, *shape: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, kind, ["batch", *shape])

    image = batch_of("image", TensorProto.UINT8 if dtype is np.uint8 else _FLOAT, *size[::-1], model.channels)
    outputs = [batch_of("label", TensorProto.UINT8, *size[::-1])]
    if maps:
        outputs.append(batch_of("stems", _FLOAT, *_stems(g, maps[0], size, working)))
        outputs.append(batch_of("logits", _FLOAT, len(model.classes), *working[::-1]))
    if foreign := sorted({node.op_type for node in g.nodes} - TENSORRT_OPERATORS):
        raise AgrisimError(
            f"{model.network} needs {', '.join(foreign)}, which TensorRT may not take: "
            "leave `size=` out, or distil it into another network"
        )
    return finished(g, model, native_mm, image, outputs)
