"""The settings of a field as a whole: its edges, tramlines and zones, its rows, and its place on Earth."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from agrisim.recipe.flora import known_species
from agrisim.recipe.schema import Schema, number
from agrisim.recipe.species import FIRST_STAGE, LAST_STAGE

MAX_ROWS = 200
Coordinate = Annotated[float, Field(ge=-1000, le=1000)]


class RowPlan(Schema):
    """One row between two points. What it leaves open is as the recipe's `crop` says."""

    start: tuple[Coordinate, Coordinate] = Field(description="[x, y] of the first plant, metres")
    end: tuple[Coordinate, Coordinate] = Field(description="[x, y] that the row runs to")
    species: str | None = Field(default=None, description="By default that of `crop`, as are the next four")
    stage: float | None = number(None, FIRST_STAGE, LAST_STAGE, "BBCH")
    spacing: float | None = number(None, 0.01, 10, "Metres between plants")
    size: float | None = number(None, 0.1, 5, "Scales the plants")
    gaps: float | None = number(None, 0, 1, "Share of plants missing")
    label: Literal["crop", "weed"] = Field(default="crop", description="The class of its plants")

    @field_validator("start", "end", mode="before")
    @classmethod
    def _is_a_point(cls, point: Any) -> Any:
        if not isinstance(point, list | tuple) or len(point) != 2:
            raise ValueError("should be [x, y] in metres, such as [0.5, -2]")
        return point

    @field_validator("species")
    @classmethod
    def _exists(cls, name: str | None) -> str | None:
        return name if name is None else known_species(name)


class FieldPlan(Schema):
    """The field is centred on the origin, with its rows along y."""

    length: float | None = number(None, 1, 2000, "Metres along the rows; by default endless")
    width: float | None = number(None, 1, 2000, "Metres across the rows; by default endless")
    headland: float = number(0.0, 0, 60, "Metres at each end that are sown crosswise; needs `length`")
    tramlines: float = number(0.0, 0, 60, "Metres from one tramline to the next, in whole rows; 0 for none")
    gauge: float = number(1.8, 0.5, 4, "Metres between a tramline's two wheelings, in whole rows")
    tyre_width: float = number(0.45, 0.1, 1.2, "Of each wheeling, which is left unsown; metres")
    vigour_zones: float = number(0.0, 0, 1, "How far the crop lags and thins out in the poorest zones")
    zone_size: float = number(25.0, 1, 500, "Typical width of those zones, metres")
    weed_patches: float = number(
        0.0, 0, 1, "Share of the weeds that stand in patches on a fifth of the field"
    )
    patch_size: float = number(6.0, 0.5, 200, "Typical width of those, metres; they are twice as long")
    rows: tuple[RowPlan, ...] | None = Field(
        default=None, description=f"Up to {MAX_ROWS} rows by their ends, in place of the endless ones"
    )
    latitude: float | None = number(
        None, -80, 84, "Of the origin, degrees north; gives frames a GPS position"
    )
    longitude: float | None = number(None, -180, 180, "Degrees east")
    altitude: float = number(0.0, -500, 6000, "Of the origin, metres above sea level")
    bearing: float = number(0.0, -360, 360, "Of the rows (+y), degrees clockwise from north")

    @field_validator("rows", mode="before")
    @classmethod
    def _is_a_list(cls, rows: Any) -> Any:
        if rows is not None and not (isinstance(rows, list | tuple) and 1 <= len(rows) <= MAX_ROWS):
            raise ValueError(f"should list 1 to {MAX_ROWS} rows, such as [{{start: [0, -1], end: [0, 1]}}]")
        return rows

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.headland and self.length is None:
            raise ValueError("a headland lies at the field's ends: give field.length too")
        if self.length and 2 * self.headland > self.length:
            raise ValueError("the two headlands are longer than the field: raise field.length")
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude, or neither")
        return self
