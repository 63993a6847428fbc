"""What every ONNX export shares. PyTorch exports the network, and the rest is written node by node."""

import json
import logging
import warnings
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper

from agrisim.errors import AgrisimError
from agrisim.learn.inputs import GAIN, LEAST_DEVIATION
from agrisim.learn.model import Model
from agrisim.learn.networks import Network

NETWORK = "net/"
"""What the names of the network's own nodes start with."""


class Graph:
    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, name: str | None = None, **attributes: Any) -> str:
        """Adds a node and returns its output. An input is another output, an array or a number."""
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, [self._named(x) for x in inputs], [name], **attributes))
        return name

    def _named(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value, np.float32 if type(value) is float else None)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def add_network(g: Graph, model: Model, x: str, shape: tuple[int, int] | None = None) -> list[str]:
    """The logits of one image of any multiples of the stride, or of a batch of this height and width.

    A batch's stem maps follow, if the network has them.
    """
    net = model.net.cpu().eval()
    stems = shape is not None and net.stem_head is not None
    outputs = ["logits", "stems"][: 1 + stems]
    if shape:
        example, free = torch.zeros(2, model.channels, *shape), {0: torch.export.Dim("batch")}
    else:
        example = torch.zeros(1, model.channels, 6 * net.stride, 8 * net.stride)
        free = {axis: net.stride * torch.export.Dim(f"blocks_{axis}") for axis in (2, 3)}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists the operators of torchvision.
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _WithStems(net).eval() if stems else net,
                (example,),
                input_names=["pixels"],
                output_names=outputs,
                opset_version=g.opset,
                dynamo=True,
                dynamic_shapes=(free,),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        what = "batches" if shape else "images of any size"
        raise AgrisimError(f"PyTorch cannot export {model.network} for {what}") from error
    assert program is not None
    network = onnx.compose.add_prefix(program.model_proto, NETWORK).graph
    g("Identity", x, name=f"{NETWORK}pixels")
    g.nodes += network.node
    g.constants += network.initializer
    return [NETWORK + name for name in outputs]


class _WithStems(torch.nn.Module):
    def __init__(self, net: Network) -> None:
        super().__init__()
        self.net = net

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        return self.net.with_stems(x)


def bilinear(g: Graph, x: str, size: Any) -> str:
    return g("Resize", x, "", "", g("Concat", g("Shape", x, end=2), size, axis=0), mode="linear")


def normalised(g: Graph, model: Model, x: str, full: int) -> str:
    if model.inputs.normalisation == "fixed":
        middle = 128 * full / 255
        return g("Div", g("Sub", x, middle), middle)

    def mean(values: str) -> str:  # In two stages, which keeps float32 exact enough.
        return g("ReduceMean", g("ReduceMean", values, [3]), [2])

    if model.inputs.normalisation == "gain":
        level = g("Conv", mean(x), model.inputs.band_averaging(model.channels)[..., None, None])
        x, deviation = g("Sub", x, level), g("Div", level, GAIN)
    else:
        x = g("Sub", x, mean(x))
        deviation = g("Sqrt", mean(g("Mul", x, x)))
    return g("Div", x, g("Max", deviation, LEAST_DEVIATION * full))


def finished(
    g: Graph,
    model: Model,
    native_mm: float | None,
    image: onnx.ValueInfoProto,
    outputs: list[onnx.ValueInfoProto],
) -> onnx.ModelProto:
    """With the model's facts as metadata."""
    opsets = [helper.make_opsetid("", g.opset)]
    proto = helper.make_model(
        helper.make_graph(g.nodes, "agrisim", [image], outputs, g.constants),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="agrisim",
    )
    set_facts(proto, model, native_mm)
    onnx.checker.check_model(proto)
    return proto


def set_facts(proto: onnx.ModelProto, model: Model, native_mm: float | None) -> None:
    facts = {"agrisim": model.facts() | {"native_mm": native_mm}, "classes": model.classes.names}
    helper.set_model_props(proto, {name: json.dumps(value) for name, value in facts.items()})


def session_of(proto: onnx.ModelProto) -> onnxruntime.InferenceSession:
    return onnxruntime.InferenceSession(proto.SerializeToString(), providers=["CPUExecutionProvider"])
