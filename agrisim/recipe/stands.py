"""The settings of a crop and of weeds, with their limits. Metres and degrees."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from agrisim.recipe.flora import known_species, load_species
from agrisim.recipe.schema import Schema, number
from agrisim.recipe.species import FIRST_STAGE, LAST_STAGE

# Entries of a weed mix that stand for other species in each field.
GENERATED, VOLUNTEERS = "generated", "volunteers"
COMMON_WEEDS = {
    "chenopodium_album": 3.0,
    "amaranthus_retroflexus": 1.0,
    "capsella_bursa_pastoris": 1.0,
    "cirsium_arvense": 0.5,
    "echinochloa_crus_galli": 1.0,
    "fallopia_convolvulus": 0.7,
    "galium_aparine": 1.0,
    "matricaria_chamomilla": 1.0,
    "mercurialis_annua": 0.7,
    "persicaria_maculosa": 0.7,
    "polygonum_aviculare": 0.7,
    "veronica_persica": 1.0,
}


class Condition(Schema):
    """What a stand of plants has in common, on top of its species."""

    size: float = number(1.0, 0.1, 5, "Scales the plants")
    size_spread: float = number(0.15, 0, 1, "Scatter of size between plants")
    breadth: float = number(1.0, 0.5, 1.8, "Scales the leaves' width alone")
    stretch: float = number(0.0, -1, 1, "Longer stalks and internodes; below 0, compact plants")
    crinkle: float = number(1.0, 0.1, 5, "Scales the relief of veins and puckers")
    wilt: float = number(0.0, 0, 1, "How limp and rolled the leaves are")
    brightness: float = number(1.0, 0.3, 3, "Scales the leaves' reflectance")
    redness: float = number(0.0, 0, 15, "Adds to the species' anthocyanin, as cold does")
    chlorophyll: float = number(1.0, 0.1, 3, "Scales the species' chlorophyll; less is yellower and brighter")
    colour_spread: float = number(0.15, 0, 1, "Scatter of pigments between plants and leaves")
    wax: float = number(0.0, 0, 0.3, "Adds to the species' grey bloom")
    gloss: float = number(1.0, 0, 3, "Scales the species' gloss")
    droop: float = number(0.0, -45, 45, "Degrees that leaves lie lower than usual")
    holes: float = number(0.1, 0, 1, "Share of leaves with holes and spots")
    yellowing: float = number(0.1, 0, 1, "Share of old leaves that yellow and dry")
    dust: float = number(0.03, 0, 1, "Share of the leaf surface under soil")


class Crop(Condition):
    species: str = Field(default="sugar_beet", description="A shipped species, or a species file")
    stage: float = number(
        14.0, FIRST_STAGE, LAST_STAGE, "BBCH on the species' scale: 10 emerged, 12 to 19 two to nine leaves"
    )
    stage_spread: float = number(0.15, 0, 1, "Uneven emergence: scatter of age between plants")
    row_spacing: float | None = number(None, 0.05, 10, "Metres between rows; by default the species' usual")
    spacing: float | None = number(None, 0.01, 10, "Metres between plants in a row; by default the usual")
    sowing_scale: float = number(1.0, 0.5, 3, "Scales those two where they are left to the species")
    twin_rows: float = number(0.0, 0, 1, "Above 0, each row is two lines this many metres apart")
    intercrop: str | None = Field(default=None, description="A second crop, sown midway between the rows")
    jitter: float = number(0.012, 0, 0.2, "Scatter of each position, metres")
    gaps: float = number(0.1, 0, 1, "Share of plants missing; 1 leaves no crop")
    doubles: float = number(0.02, 0, 1, "Share of plants with a twin")
    turn: float = number(180.0, 0, 180, "Plants are turned by up to this many degrees either way")

    @field_validator("species", "intercrop")
    @classmethod
    def _exists(cls, name: str | None) -> str | None:
        return name if name is None else known_species(name)

    @property
    def between_rows(self) -> float:
        return self.row_spacing or load_species(self.species).row_spacing * self.sowing_scale

    @property
    def between_plants(self) -> float:
        return self.spacing or load_species(self.species).spacing * self.sowing_scale


class Weeds(Condition):
    per_m2: float = number(20.0, 0, 3000, "Mean density")
    species: dict[str, Annotated[float, Field(ge=0, le=1e6)]] = Field(
        default=COMMON_WEEDS,
        max_length=64,
        description="Weight of each species or species file, `generated` and `volunteers`; or a single name",
    )
    dominance: float = number(0.0, 0, 1, "How much a few species take over each field; 0 keeps the weights")
    lookalikes: float = number(1.0, 0.01, 100, "Scales the weights of species with leaves like the crop's")
    stage: float | None = number(
        13.0, FIRST_STAGE, LAST_STAGE, "BBCH of the median weed; null sizes weeds by the crop instead"
    )
    leaf_area: float = number(0.3, 0.001, 30, "With no stage: the median weed's leaf area over the crop's")
    cover: float = number(1.0, 0.001, 4, "With no stage: weeds are thinned to this leaf area per ground area")
    stage_spread: float = number(0.5, 0, 1.5, "Scatter of age between plants")
    old: float = number(0.0, 0, 1, "Share of weeds that are full-grown survivors of tillage")
    patchiness: float = number(0.5, 0, 1, "0 is even, 1 strongly clustered")
    in_row: float = number(0.15, 0, 1, "Share of weeds drawn into the crop rows")
    planes: float | None = number(
        None, 0, 1, "Share drawn as flat cut-outs; by default all if `textures` has weeds"
    )

    @field_validator("species", mode="before")
    @classmethod
    def _single_name(cls, species: Any) -> Any:
        return {species: 1.0} if isinstance(species, str) else species

    @field_validator("species")
    @classmethod
    def _exist(cls, species: dict[str, float]) -> dict[str, float]:
        species = {
            name.lower() if name.lower() in (GENERATED, VOLUNTEERS) else known_species(name): weight
            for name, weight in species.items()
        }
        if not any(species.values()):
            raise ValueError("at least one species needs a weight that is always above 0")
        return species
