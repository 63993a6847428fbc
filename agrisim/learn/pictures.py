"""Frames and labels as pictures for people."""

import cv2
import numpy as np

from agrisim.classes import Classes
from agrisim.datasets.read.masks import IGNORE, IGNORE_COLOUR
from agrisim.frame import Frame


def picture_of(frame: Frame, band: str) -> np.ndarray:
    """Any band as 8-bit RGB. Deeper ones are stretched, since few cameras fill 16 bits."""
    pixels = np.atleast_3d(frame.layers[band])
    if pixels.dtype != np.uint8:
        pixels = np.atleast_3d(cv2.convertScaleAbs(pixels[..., :3], alpha=255 / max(1, int(pixels.max()))))
    return np.ascontiguousarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, 2))


def brightened(picture: np.ndarray) -> np.ndarray:
    """Frames taken under a shroud are too dark to judge by eye."""
    return cv2.convertScaleAbs(picture, alpha=max(1.0, 100 / max(1.0, float(picture.mean()))))


def overlay(picture: np.ndarray, label: np.ndarray, classes: Classes, opacity: float = 0.5) -> np.ndarray:
    """An 8-bit picture with each plant tinted in its class's colour."""
    colours = np.zeros((256, 1, 3), np.uint8)
    colours[: len(classes), 0] = classes.palette
    tinted = cv2.addWeighted(picture, 1 - opacity, cv2.applyColorMap(label, colours), opacity, 0)
    return cv2.copyTo(tinted, ((label > 0) & (label < len(classes))).view(np.uint8), picture.copy())


def mark_stems(picture: np.ndarray, stems: np.ndarray, kind: np.ndarray, classes: Classes) -> np.ndarray:
    """Draws on the picture: at each stem a dot of its class's colour, in a white ring."""
    radius, colours = max(2, round(max(picture.shape[:2]) / 300)), classes.palette.tolist()
    for centre, own in zip(stems.round().astype(int).tolist(), kind.tolist(), strict=True):
        cv2.circle(picture, centre, radius + 1 + radius // 3, (255, 255, 255), -1, cv2.LINE_AA)
        cv2.circle(picture, centre, radius, colours[own], -1, cv2.LINE_AA)
    return picture


def label_palette(label: np.ndarray, classes: Classes) -> np.ndarray:
    """The classes' colours, and one for the value 255 if the label has pixels of no class."""
    if not (label == IGNORE).any():
        return classes.palette
    return np.vstack([classes.palette, [list(IGNORE_COLOUR.to_bytes(3))] * (256 - len(classes))]).astype(
        np.uint8
    )


def encode_jpeg(rgb: np.ndarray, quality: int) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
