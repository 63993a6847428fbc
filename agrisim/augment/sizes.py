"""The two sizes of the networks, with their schedules."""

from dataclasses import dataclass

from agrisim.errors import AgrisimError, suggest


@dataclass(frozen=True)
class ShapeSize:
    """The DCGAN."""

    side: int
    generator: tuple[int, ...]  # Widths of the dense layer, of each doubling, and of the last convolution.
    discriminator: tuple[int, ...]
    batch: int
    rate: float
    steps: int


@dataclass(frozen=True)
class StyleSize:
    """SPADE, with its encoder and discriminators."""

    side: int
    latent: int
    generator: tuple[int, ...]  # A residual block each, with a doubling between two.
    modulation: tuple[int, int]  # Width and kernel of the convolutions inside a SPADE layer.
    encoder: tuple[int, ...]
    discriminator: tuple[int, ...]
    batch: int
    rates: tuple[float, float]  # Generator and encoder, discriminator.
    gain: float  # Of the Xavier initialisation.
    pixel_weight: float  # An L1 term that the paper lacks. It gets the colours right early in a short run.
    steps: int


@dataclass(frozen=True)
class Size:
    name: str
    shape: ShapeSize
    style: StyleSize


SMALL = Size(
    "small",
    ShapeSize(64, (64, 32, 16, 16, 16), (16, 32, 64, 64), batch=16, rate=5e-4, steps=4000),
    StyleSize(
        side=96,
        latent=32,
        generator=(64, 64, 48, 32, 16),
        modulation=(16, 3),
        encoder=(16, 32, 64, 64, 64),
        discriminator=(16, 32, 64, 96),
        batch=2,
        rates=(6e-4, 1.2e-3),
        gain=1.0,
        pixel_weight=3.0,
        steps=9000,
    ),
)

# The steps are those of 300 epochs on 1,000 patches.
PAPER = Size(
    "paper",
    ShapeSize(
        256,
        (4096, 1024, 512, 256, 128, 64, 32),
        (32, 64, 128, 256, 512, 1024),
        batch=32,
        rate=2e-4,
        steps=9375,
    ),
    StyleSize(
        side=256,
        latent=256,
        generator=(1024, 1024, 1024, 512, 256, 128, 64),
        modulation=(128, 5),
        encoder=(64, 128, 256, 512, 512, 512),
        discriminator=(64, 128, 256, 512),
        batch=1,
        rates=(1e-4, 4e-4),
        gain=0.02,
        pixel_weight=0.0,
        steps=300_000,
    ),
)

SIZES = {size.name: size for size in (SMALL, PAPER)}


def size_named(name: str) -> Size:
    if name.casefold() not in SIZES:
        raise AgrisimError(f"there is no size '{name}': {suggest(name, SIZES)}")
    return SIZES[name.casefold()]
