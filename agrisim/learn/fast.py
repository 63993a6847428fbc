"""The same function as `Bonnet.forward`, arranged so that a CPU trains it faster.

In channels-last memory, ATen's per-channel kernels fill their vectors only from about 64 channels up.
Viewing N×H×W×C as N×H×(W/k)×(kC) is free and fills them, with each parameter repeated k times.
The block convolutions already run near the processor's peak, so they stay as they are.
"""

import ctypes
import math
import platform
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from agrisim.learn.bonnet import SLOPE, Bonnet, Down, NonBottleneck, Up

_LANES = 64


def keep_freed_memory() -> None:
    """Stop glibc handing each step's activations back to the kernel, which must then clear them again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(-1, 1 << 30)  # M_TRIM_THRESHOLD
        mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD, at its maximum


def training_logits(net: Bonnet, x: Tensor) -> Tensor:
    """`net(x)` in training mode, computed in the precision of `x`. The logits are planar."""
    x = x.contiguous(memory_format=torch.channels_last)
    for layer in net.layers:
        if isinstance(layer, NonBottleneck):
            y = F.leaky_relu_(_conv(layer.convs[1], _conv(layer.convs[0], x)), SLOPE)
            y = _norm(layer.norm, _conv(layer.convs[3], _conv(layer.convs[2], y)))
            x = F.leaky_relu_(y.add_(x), SLOPE)
        elif isinstance(layer, Down):
            y = _norm(layer.norm, _conv(layer.conv, F.pad(x, (1, 2, 1, 2))))
            x = torch.cat([F.leaky_relu_(y, SLOPE), _pool(x)], 1)
        elif isinstance(layer, Up):
            x = _up(layer.conv, x)
        else:
            x = _conv(layer, x)
    return _head(net.head, x)


def _conv(conv: Any, x: Tensor) -> Tensor:
    return F.conv2d(x, conv.weight.to(x.dtype), None, conv.stride, conv.padding)


def _pool(x: Tensor) -> Tensor:
    if x.requires_grad:
        return F.max_pool2d(x, 2)
    rows = torch.maximum(x[:, :, 0::2], x[:, :, 1::2])
    return torch.maximum(rows[..., 0::2], rows[..., 1::2])


def _rows(x: Tensor, pixels: int) -> Tensor:
    """A matrix whose every row holds all the channels of so many neighbouring pixels."""
    return x.permute(0, 2, 3, 1).reshape(-1, x.shape[1] * pixels)


def _image(rows: Tensor, like: torch.Size) -> Tensor:
    return rows.view(like[0], like[2], like[3], like[1]).permute(0, 3, 1, 2)


def _up(conv: Any, x: Tensor) -> Tensor:
    """Each input row makes two output rows, so a 2×2 transposed convolution is a 1×1 one and a shuffle."""
    n, _, h, w = x.shape
    weight = conv.weight.permute(2, 3, 1, 0).flatten(0, 2)[..., None, None]
    y = F.relu_(F.conv2d(x, weight.to(x.dtype), conv.bias.repeat(4).to(x.dtype)))
    y = y.permute(0, 2, 3, 1).reshape(n, h, w, 2, -1).transpose(2, 3)
    return y.reshape(n, 2 * h, 2 * w, -1).permute(0, 3, 1, 2)


def _head(conv: Any, x: Tensor) -> Tensor:
    n, c, h, w = x.shape
    k = _LANES // c
    weight = torch.einsum("oi,pq->opqi", conv.weight.flatten(1), torch.eye(k)).reshape(-1, _LANES)
    y = F.linear(_rows(x, k), weight.to(x.dtype), conv.bias.repeat_interleave(k).to(x.dtype))
    return y.view(n, h * w // k, -1, k).transpose(1, 2).reshape(n, -1, h, w)


def _norm(norm: nn.BatchNorm2d, x: Tensor) -> Tensor:
    k = math.gcd(_LANES // x.shape[1], x.shape[2] * x.shape[3])
    if k < 4:
        return norm(x)
    return _FoldedNorm.apply(x, norm.weight, norm.bias, norm, k)


class _FoldedNorm(torch.autograd.Function):
    """Batch norm that sums k pixels abreast, then merges the k sets of sums."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, norm: Any, k: int) -> Tensor:
        rows = _rows(x, k)
        spare = weight.new_zeros(2, rows.shape[1])  # Makes the statistics come back in float32.
        means, variances = (s.view(k, -1) for s in torch.batch_norm_update_stats(rows, spare[0], spare[1], 0))
        mean = means.mean(0)
        variance = (variances + (means - mean).square()).mean(0)
        count = len(rows) * k
        norm.num_batches_tracked += 1
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * (count / (count - 1)), norm.momentum)
        inverse = (variance + norm.eps).rsqrt()
        ctx.save_for_backward(rows, weight, mean, inverse)
        y = torch.empty_like(x, memory_format=torch.channels_last)
        _affine(rows, weight * inverse, bias - mean * weight * inverse, out=_rows(y, k))
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        rows, weight, mean, inverse = ctx.saved_tensors
        k = rows.shape[1] // len(weight)
        gradient = _rows(gradients[0], k).contiguous()
        repeated = torch.stack([weight, mean, inverse]).repeat(1, k)
        _, by_weight, by_bias = torch.ops.aten.native_batch_norm_backward(
            gradient, rows, repeated[0], None, None, repeated[1], repeated[2], True, 0.0, [False, True, True]
        )
        by_weight, by_bias = by_weight.view(k, -1).sum(0), by_bias.view(k, -1).sum(0)
        gain, count = weight * inverse, len(rows) * k
        slope = -gain * inverse * by_weight / count
        by_x = _affine(rows, slope, -gain * by_bias / count - slope * mean, out=torch.empty_like(rows))
        by_x.addcmul_(gradient, gain.repeat(k).to(rows.dtype))
        return _image(by_x, gradients[0].shape), by_weight, by_bias, None, None


def _affine(rows: Tensor, gain: Tensor, offset: Tensor, out: Tensor) -> Tensor:
    """`rows * gain + offset` in one pass. Batch norm's kernel does it with float32 coefficients."""
    terms = torch.stack([gain, offset, torch.zeros_like(gain), torch.ones_like(gain)])
    gain, offset, zero, one = terms.repeat(1, rows.shape[1] // len(gain))
    unused = (gain.new_empty(0), gain.new_empty(0))
    torch.native_batch_norm(rows, gain, offset, zero, one, False, 0.0, 0.0, out=(out, *unused))
    return out
