"""The species file: how a plant's leaves look and how it grows."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, field_validator, model_validator

from agrisim.recipe.schema import Schema, number

FIRST_STAGE, LAST_STAGE = 9, 69
ROSETTE_STAGES = {9: -1.0, 10: 0.0, 19: 9.0, 31: 11.0, 39: 26.0}
MAX_RANK = 40
FLOWER_SHEET = 5


class LeafShape(Schema):
    """One leaf's outline and surface, from which its textures are painted."""

    from_leaf: int = number(1, 1, MAX_RANK, "The first true leaf that has this shape")
    width: float = number(0.4, 0.02, 1.2, "Width over length, petiole included")
    petiole: float = number(0.3, 0, 0.8, "The petiole's share of the length")
    stalk: float = number(0.03, 0.005, 0.2, "The petiole's width over the leaf's length")
    wings: float = number(0.01, 0.01, 1, "How far the blade runs down the petiole, over the blade's length")
    widest: float = number(0.45, 0.1, 0.9, "Where along the blade it is widest")
    tip: float = number(0.6, 0.2, 2, "0.5 is round, 1 and above pointed")
    heart: float = number(0.0, 0, 0.4, "How far the base reaches back beside the petiole, over the blade")
    cleft: float = number(0.0, 0, 0.5, "Depth of a notch in the tip, over the blade's length")
    teeth: int = number(0, 0, 30, "Teeth on each side")
    tooth_depth: float = number(0.0, 0, 0.95, "Their depth, as a share of the half width")
    spines: float = number(0.0, 0, 1, "Fine prickles along the edge")
    lobes: int = number(0, 0, 16, "Above 0, the blade is cut into this many pairs of lobes")
    lobe_width: float = number(0.5, 0.05, 1.2, "A lobe's width over its length")
    lobe_angle: float = number(60.0, 15, 130, "Degrees from the midrib; over 90 they point back")
    end_lobe: float = number(0.3, 0.05, 0.9, "The last lobe's share of the blade's length")
    web: float = number(0.0, 0, 0.9, "Share of the blade's width that joins the lobes")
    divisions: int = number(1, 1, 3, "2 cuts each lobe into lobes again, and 3 cuts those")
    forks: float = number(0.0, 0, 1, "Chance that a last lobe bears a long finger, on either side")
    palmate: float = number(0.0, 0, 1, "1 fans the lobes out from the base, like fingers")
    leaflets: int = number(0, 0, 15, "Above 0, this many blades of this shape sit on one stalk")
    leaflet_length: float = number(0.5, 0.1, 0.95, "A leaflet's share of the leaf's length")
    leaflet_angle: float = number(70.0, 10, 130, "Degrees from the stalk to a side leaflet")
    rachis: float = number(0.2, 0, 0.9, "The share of the stalk that bears leaflets")
    section: Literal["flat", "tube"] = Field(default="flat", description="A tube is round, as an onion's")
    ribs: int = number(0, 0, 8, "Lengthwise veins on each side")
    veins: int = number(5, 0, 16, "Side veins on each side")
    midrib: float = number(0.5, 0, 1, "How pale the midrib and veins are")
    margin: float = number(0.0, 0, 3, "Darkening where the edge rolls under; above 1 the band widens")
    blush: float = number(0.0, 0, 1, "How red-brown the petiole is")
    pale_base: float = number(0.0, 0, 1, "How much paler the blade is at its base")
    mark: float = number(0.0, -1, 1, "A chevron across the blade: pale, or dark below 0")
    pucker: float = number(0.2, 0, 2, "Bulging between the veins")
    ruffle: float = number(0.1, 0, 2, "Waviness of the edge")
    pixels: int = number(128, 32, 1024, "The texture's length")

    @model_validator(mode="before")
    @classmethod
    def _threads_are_narrow_lobes(cls, values: Any) -> Any:
        """`threads` is short for lobes that are cut twice and narrow."""
        if not isinstance(values, Mapping) or "threads" not in values:
            return values
        values = dict(values)
        pairs = values.pop("threads")
        return {"lobes": pairs, "lobe_width": 0.16, "divisions": 2, "end_lobe": 0.2} | values


class Flower(Schema):
    from_leaf: float = number(8.0, 1, MAX_RANK, "Leaves on the main stem when the first flower opens")
    size: float = number(0.01, 0.001, 0.5, "Metres across")
    petals: int = number(5, 3, 40, "How many")
    disc: float = number(0.15, 0, 0.9, "The centre's share of the width")
    colour: Literal["white", "yellow", "purple"] = Field(default="white", description="Of the petals")


class Species(Schema):
    description: str = Field(default="", description="Free text")
    id: int | None = number(None, 1, 127, "Shipped species only: its lasting number in the `species` layer")
    role: Literal["crop", "weed"] = Field(default="weed", description="Its class when placed singly")
    group: Literal["broadleaf", "grass"] = Field(default="broadleaf", description="Sedges count as grass")
    names: tuple[str, ...] = Field(default=(), description="Shipped species only: its common names")
    row_spacing: float = number(0.5, 0.05, 10, "Its usual sowing: metres between rows")
    spacing: float = number(0.18, 0.01, 10, "Metres between plants in a row")
    stages: dict[Annotated[int, Field(ge=0, le=99)], Annotated[float, Field(ge=-1, le=MAX_RANK)]] = Field(
        default=ROSETTE_STAGES,
        min_length=2,
        description="Its BBCH scale: true leaves by stage, interpolated between; by default beet's",
    )
    shapes: tuple[LeafShape, ...] = Field(min_length=1, max_length=4, description="True leaves, in order")
    lengths: dict[Annotated[int, Field(ge=1, le=MAX_RANK)], Annotated[float, Field(gt=0, le=2)]] = Field(
        min_length=1, description="Grown length in metres by leaf number, interpolated between"
    )
    cotyledon: LeafShape | None = Field(default=None, description="The two seed leaves, if they show")
    cotyledon_length: float = number(0.01, 0.001, 0.2, "Metres, grown")
    cotyledons_until: float = number(10.0, 0, MAX_RANK, "Leaves on the main stem when they drop")
    flower: Flower | None = Field(default=None, description="One at the end of each stem, if it has any")
    max_leaves: int = number(12, 1, MAX_RANK, "Growth stops at this many leaves on the main stem")
    growth: float = number(2.5, 0.01, 20, "New leaves that appear while one grows to two thirds")
    whorl: int = number(1, 1, 8, "Leaves at a node: 1 is a spiral, 2 opposite pairs")
    pairs: int = number(1, 0, 4, "In a spiral, how many opposite pairs come first")
    divergence: float = number(137.5, 0, 360, "Degrees from one node's leaf to the next")
    pitch_young: float = number(55.0, -20, 90, "Degrees above level at a new leaf's base")
    pitch_old: float = number(20.0, -20, 90, "The same for an old leaf")
    arch: float = number(30.0, -60, 180, "Degrees that an old leaf bends down along its length")
    fold: float = number(17.0, -45, 60, "Degrees that each half rises from the midrib")
    twist: float = number(20.0, 0, 120, "Typical twist along a leaf, degrees")
    sway: float = number(0.08, 0, 0.5, "Typical sideways bend over length")
    meander: float = number(0.0, 0, 0.1, "Typical S-shaped bend over length")
    kinks: float = number(0.0, 0, 1, "Share of old leaves that are bent sharply down")
    sheath: float = number(0.0, 0, 1, "How far a leaf's base is rolled round the stem")
    disorder: float = number(1.0, 0, 3, "Scales the scatter of leaf directions")
    length_spread: float = number(0.12, 0, 0.6, "Scatter of leaf lengths")
    loss: float = number(0.03, 0, 0.9, "Chance that a leaf is missing")
    crown: float = number(0.006, 0, 0.5, "Metres from the ground to the first leaves")
    internode: float = number(0.001, 0, 0.3, "Metres of main stem between nodes")
    stem_width: float = number(0.0012, 0.0003, 0.05, "Metres, in a seedling; it thickens with length")
    stem_bend: float = number(0.0, 0, 90, "Typical degrees that the main stem bends over")
    shoots: int = number(0, 0, 16, "Most side shoots")
    shoots_from: float = number(5.0, 0, MAX_RANK, "Leaves on the main stem when the first shoot appears")
    shoot_internode: float = number(0.01, 0, 0.2, "Metres between nodes on a shoot")
    shoot_pitch: float = number(20.0, 0, 90, "Degrees above level")
    shoot_bend: float = number(0.0, -90, 90, "Degrees that a shoot bends up along its length")
    shoot_rise: float = number(0.0, 0, 1, "0 starts all shoots at the crown, 1 each at the next node")
    shoot_leaf: float = number(0.7, 0.1, 2, "A shoot's leaf length over the main stem's")
    chlorophyll: float = number(38.0, 2, 100, "µg/cm²")
    anthocyanin: float = number(0.5, 0, 15, "µg/cm²; reddens and darkens")
    wax: float = number(0.01, 0, 0.3, "Reflectance added by a grey bloom or hairs")
    gloss: float = number(0.4, 0, 1, "0 is matt")

    @field_validator("stages")
    @classmethod
    def _stages_rise(cls, stages: dict[int, float]) -> dict[int, float]:
        stages = dict(sorted(stages.items()))
        if any(later <= earlier for earlier, later in pairwise(stages.values())):
            raise ValueError("each stage needs more leaves than the one before")
        return stages

    def leaves_at(self, stage: ArrayLike) -> np.ndarray:
        """True leaves on the main stem at a BBCH stage. Below 0 the cotyledons are still unfolding."""
        return np.interp(stage, list(self.stages), list(self.stages.values()))  # type: ignore[arg-type]

    def stage_at(self, leaves: ArrayLike) -> np.ndarray:
        return np.interp(np.minimum(leaves, self.max_leaves), list(self.stages.values()), list(self.stages))

    @property
    def organs(self) -> dict[int, LeafShape | Flower]:
        """What is painted for it, by sheet: 0 the cotyledon, 1 to 4 the true leaves, 5 the flower."""
        numbered = {0: self.cotyledon, **dict(enumerate(self.shapes, 1)), FLOWER_SHEET: self.flower}
        return {sheet: organ for sheet, organ in numbered.items() if organ}
