"""The networks, by name: `convnext`, `slim`, `bonnet`, or any timm model as an encoder."""

import functools
import logging
from collections.abc import Sequence

import torch

from agrisim.learn.config import BUILTIN
from agrisim.learn.networks.base import Network
from agrisim.learn.networks.bonnet import Bonnet
from agrisim.learn.networks.convnext import BLOCKS, ConvNeXt
from agrisim.learn.networks.timm_encoder import TimmEncoder
from agrisim.learn.networks.unet import Encoder, UNet

__all__ = ["UNTRAINED", "Network", "available_network", "create_network", "is_pretrained"]

UNTRAINED = "untrained:"
"""Before a name: start from random weights, and download nothing."""


def is_pretrained(name: str) -> bool:
    return name != "bonnet" and not name.startswith(UNTRAINED)


def _encoder(name: str) -> Encoder:
    return ConvNeXt(BLOCKS[name]) if name in BLOCKS else TimmEncoder(name)


def create_network(
    name: str,
    channels: Sequence[str],
    classes: int,
    download: bool = True,
    identity_start: bool = True,
    stems: bool = False,
) -> Network:
    """A network for these input channels, such as red, green, blue, nir, and so many classes.

    Without `download`, an encoder keeps random weights. `identity_start` is as for `Bonnet`.
    With `stems`, it also finds single plants.
    """
    if (plain := name.removeprefix(UNTRAINED)) == "bonnet":
        return Bonnet(len(channels), classes, identity_start, stems)
    encoder = _encoder(plain)
    if download and is_pretrained(name):
        encoder.load_pretrained()
    return UNet(encoder, channels, classes, stems)


@functools.cache
def available_network(name: str) -> str:
    """The name as it is stored. If its weights cannot be had, that is logged and it starts untrained."""
    name = name.strip().casefold().removeprefix("timm/")
    if name == BUILTIN:
        return name
    if (plain := name.removeprefix(UNTRAINED)) == "bonnet":
        return plain
    with torch.random.fork_rng(devices=[]):
        encoder = _encoder(plain)
        try:
            if is_pretrained(name):
                encoder.load_pretrained()
        except Exception as error:  # The hub's client, its HTTP library and timm each have their own.
            logging.getLogger("agrisim").warning(
                f"The pretrained weights of {name} could not be downloaded ({type(error).__name__}): "
                "it starts from random weights, and will score lower"
            )
            return UNTRAINED + name
    return name
