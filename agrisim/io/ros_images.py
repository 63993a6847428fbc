"""The pixels of sensor_msgs/Image and CompressedImage."""

import re
from typing import Any

import cv2
import numpy as np

from agrisim.errors import AgrisimError

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

# Channels, and the conversion to RGB.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
}
_ENCODINGS = {f"{name}{bits}": (bits, *layout) for name, layout in _LAYOUTS.items() for bits in (8, 16)}
_ENCODINGS |= {
    f"{bits}uc{count}": _ENCODINGS[f"{name}{bits}"]
    for count, name in ((1, "mono"), (3, "bgr"), (4, "bgra"))
    for bits in (8, 16)
}
_ENCODINGS |= dict.fromkeys(("yuv422", "uyvy"), (8, 2, cv2.COLOR_YUV2RGB_UYVY))
_ENCODINGS |= dict.fromkeys(("yuv422_yuy2", "yuyv"), (8, 2, cv2.COLOR_YUV2RGB_YUY2))


def pixels_of(message: Any) -> np.ndarray | None:
    """H×W×3 RGB or H×W grey, in 8 or 16 bits. None if the message is damaged."""
    try:
        return _raw(message) if hasattr(message, "encoding") else _compressed(message)
    except (ValueError, cv2.error):
        return None


def _unknown(encoding: str) -> AgrisimError:
    return AgrisimError(
        f"its encoding {encoding[:40]!r} is none of RGB, BGR, mono, Bayer, YUV 4:2:2, JPEG and PNG: "
        "give another `topic=`"
    )


def _raw(message: Any) -> np.ndarray | None:
    if message.encoding.lower() not in _ENCODINGS:
        raise _unknown(message.encoding)
    bits, channels, conversion = _ENCODINGS[message.encoding.lower()]
    stored = np.dtype(f"{'>' if message.is_bigendian else '<'}u{bits // 8}")
    rows = message.data.reshape(message.height, message.step)[:, : message.width * channels * stored.itemsize]
    pixels = np.ascontiguousarray(rows).view(stored).astype(stored.newbyteorder("="))
    pixels = pixels.reshape(message.height, message.width, channels)
    if not pixels.size:
        return None
    if conversion is not None:
        return cv2.cvtColor(pixels, conversion)
    return pixels[..., 0] if channels == 1 else pixels


def _compressed(message: Any) -> np.ndarray | None:
    # As in "jpeg", or "bayer_rggb8; png compressed": the camera's encoding, then what was stored.
    described = message.format.lower()
    if re.search("depth|h26[45]|vp9|av1", described):
        raise _unknown(message.format)
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(message.data, flags)
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        return None
    if pixels.ndim == 3:
        return pixels if "compressed rgb" in described else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    _, channels, conversion = _ENCODINGS.get(described.partition(";")[0].strip(), (8, 1, None))
    return cv2.cvtColor(pixels, conversion) if channels == 1 and conversion is not None else pixels
