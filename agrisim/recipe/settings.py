"""Every setting of one frame, with its limits. Metres and degrees."""

from typing import Literal, Self

from pydantic import Field, model_validator

from agrisim.recipe.camera import Camera
from agrisim.recipe.field import FieldPlan
from agrisim.recipe.schema import Schema, number
from agrisim.recipe.stands import Crop, Weeds


class Soil(Schema):
    brightness: float = number(0.2, 0.01, 0.7, "Dry reflectance at 550 nm")
    yellowness: float = number(0.5, 0, 1.5, "How much less blue it reflects than green; 0 is grey")
    redness: float = number(0.25, -0.1, 1.2, "How much more red it reflects than green")
    chroma: float = number(1.0, -1, 2, "Scales yellowness and redness; 0 is grey, and below that bluish")
    infrared: float = number(0.2, -0.3, 1.2, "How much more NIR it reflects than red")
    moisture: float = number(0.0, 0, 1, "0 is dry, 1 soaked")
    sheen: float = number(0.0, 0, 1, "How much a film of water glistens")
    damp_patches: float = number(0.15, 0, 1, "Uneven drying")
    dry_tops: float = number(0.0, 0, 1, "How far the clods that stand proud have dried and paled")
    algae: float = number(0.0, 0, 1, "A faint green film on the damp patches")
    mottle: float = number(0.3, 0, 1, "Variation of tone and hue")
    relief: float = number(1.0, 0, 2, "Scales all heights; 0 is flat")
    clod_size: float = number(1.0, 0.2, 4, "Scales clods and crumbs; at 1 they are 2 to 40 mm across")
    clods: float = number(0.5, 0, 1, "0 is a fine seedbed, 1 all clods")
    lumps: float = number(0.3, 0, 1, "How many fist-sized lumps show")
    grain: float = number(1.0, 0, 3, "Roughness of the finest crumbs")
    crust: float = number(0.1, 0, 1, "Share of the ground smoothed by rain")
    cracks: float = number(0.5, 0, 1, "Width and depth of the cracks that part the crust into plates")
    gravel: float = number(0.0, 0, 0.5, "Share of the crumbs that are small stones, in drifts along the rows")
    gravel_brightness: float = number(0.35, 0.02, 0.8, "Their reflectance at 550 nm")
    furrows: float = number(0.004, 0, 0.05, "Depth of the drill furrows along y, metres")
    furrow_spacing: float = number(0.125, 0.02, 2, "Metres")
    tracks: float = number(0.0, 0, 1, "Share of the gaps between rows that hold a tyre track")
    stones: float = number(10.0, 0, 3000, "Per m²")
    stone_size: float = number(0.008, 0.001, 0.1, "Median length, metres")
    litter: float = number(0.0, 0, 3000, "Scraps of dead leaves and chaff per m²")
    litter_size: float = number(0.005, 0.001, 0.1, "Median length, metres")
    litter_green: float = number(0.0, 0, 1, "Share of the scraps that are still green, yet labelled soil")
    straw: float = number(20.0, 0, 3000, "Pieces per m²")
    straw_size: float = number(0.018, 0.002, 0.3, "Median length, metres")
    roots: float = number(0.0, 0, 1000, "Loose roots and twigs per m²")
    stalks: float = number(0.0, 0, 300, "Thick stalks of an earlier crop per m²")
    dead_leaves: float = number(0.0, 0, 1000, "Whole dead leaves per m²")
    mulch: float = number(0.0, 0, 0.95, "Share of the ground under long straw")
    photo_share: float = number(1.0, 0, 1, "Share of fields on a soil photo, if `textures` has any")
    photo_texel: float = number(0.0004, 0.00001, 0.1, "Metres of ground to a soil photo's pixel")
    photo_tone: float | None = number(
        None, 0.05, 3, "If set, a soil photo is only a pattern, with this share of the soil's colour as mean"
    )


class Terrain(Schema):
    """The crop rows lie on a plane, and the rest is sunk into it."""

    slope: float = number(0.0, 0, 25, "Degrees")
    uphill: float = number(0.0, -720, 720, "Degrees clockwise from +y")
    ridges: float = number(
        0.0, 0, 0.4, "Height of a ridge under each endless row, metres; every 0.5 m if there are none"
    )
    beds: float = number(0.0, 0, 0.4, "Height of flat beds, metres")
    rows_per_bed: int = number(3, 1, 12, "Rows from one alley to the next")
    alley: float = number(0.35, 0.1, 2, "Width between beds, metres; at most 0.8 of the row spacing")
    ruts: float = number(0.05, 0, 0.3, "Depth of the wheelings that `field.tramlines` leaves, metres")
    clods: Literal["auto", "solid"] = Field(
        default="auto", description="Solid clods hide things and show in `depth`; `auto` in oblique views"
    )


class Sky(Schema):
    clouds: float | None = number(None, 0, 1, "Share of the sky; by default it follows `light.diffuse`")
    visibility: float = number(12000.0, 50, 100000, "Metres at which haze hides the ground")
    trees: float = number(0.8, 0, 10, "Height of the woods and hedges on the horizon, degrees")


class Light(Schema):
    """A main source and a diffuse fill: the sun and the sky, or lamps and their shroud."""

    elevation: float = number(50.0, 3, 90, "Degrees above the horizon")
    azimuth: float = number(135.0, -720, 720, "Degrees clockwise from +y to the source")
    diffuse: float = number(0.18, 0, 1, "The fill's share of the light on level ground; 1 is overcast")
    softness: float = number(0.6, 0, 45, "The source's angular radius, degrees")
    temperature: float = number(5400.0, 1800, 20000, "Of the source, kelvin")
    fill_temperature: float = number(10000.0, 1800, 40000, "Of the fill, kelvin")
    intensity: float = number(1.0, 0.01, 20, "Scales all light")
    shadows: float = number(1.0, 0, 1, "Strength of cast shadows")
    contact: float = number(1.0, 0, 1, "Strength of the darkening under plants and between clods")
    uneven: float = number(0.0, 0, 1, "Pools of brighter and darker light, as lamps or thin clouds give")
    colour_pools: float = number(0.0, 0, 1, "Pools of differently coloured light, as mixed lamps give")


class Sun(Light):
    """Sun and sky."""


class Lamps(Light):
    """Lamps under a robot's shroud."""

    elevation: float = number(65.0, 3, 90, "Degrees above the horizon")
    diffuse: float = number(0.55, 0, 1, "The shroud's share of the light")
    softness: float = number(18.0, 0, 45, "Degrees")
    temperature: float = number(4000.0, 1800, 20000, "Kelvin")
    fill_temperature: float = number(4000.0, 1800, 40000, "Kelvin")
    uneven: float = number(0.3, 0, 1, "Pools of light")


class Sensor(Schema):
    processing: float = number(
        1.0,
        0,
        1,
        "Scales `gamma`, `contrast`, `saturation`, `hue`, `sharpen` and `jpeg`; 0 gives a raw image",
    )
    exposure: float = number(0.0, -8, 8, "Stops, for all bands")
    band_exposure: float = number(0.0, -8, 8, "Further stops for the bands outside the RGB image")
    metering: float = number(0.8, 0, 1, "1 exposes any field to mid-grey; 0 leaves values as reflectance")
    white_balance: float | None = number(None, 1800, 20000, "Kelvin; by default it matches the light")
    warmth: float = number(0.0, -1, 1, "White balance error: stops more red and less blue")
    tint: float = number(0.0, -1, 1, "White balance error: stops more green")
    saturation: float = number(1.0, 0, 2.5, "1 leaves the bands as measured")
    hue: float = number(
        0.0, -45, 45, "Degrees by which greens turn towards blue; soil and greys hardly change"
    )
    gamma: float = number(2.2, 1, 3, "1 is linear")
    contrast: float = number(0.0, 0, 2, "Strength of the S-curve")
    flare: float = number(0.0, 0, 0.2, "Stray light that lifts the blacks")
    glare: float = number(0.0, 0, 1, "Stray light that washes in from one edge, at its brightest")
    vignetting: float = number(0.1, 0, 0.9, "Share of the light lost in the corners")
    blur: float = number(0.55, 0, 8, "Lens blur and defocus: standard deviation, pixels")
    motion: float = number(0.0, 0, 30, "Length of the motion blur along the image's vertical, pixels")
    noise: float = number(0.008, 0, 0.2, "Standard deviation at mid-grey, as a share of full scale")
    sharpen: float = number(0.0, 0, 4, "In-camera unsharp mask on RGB")
    jpeg: float = number(100.0, 5, 100, "JPEG quality that 8-bit RGB passes through; 100 skips it")
    band_shift: float = number(0.0, 0, 30, "Typical offset of the other bands from RGB, pixels")
    band_scale: float = number(1.0, 0.95, 1.05, "Their magnification relative to RGB")
    bits: Literal[8, 16] = Field(default=8, description="Of the RGB image")
    band_bits: Literal[8, 16] = Field(default=8, description="Of the other bands")


class Equipment(Schema):
    """Things that are neither plants nor ground, labelled soil. All but the last two move with the camera."""

    wheel: float = number(0.0, 0, 1, "Chance that a tyre shows at an edge of the frame")
    tines: float = number(0.0, 0, 1, "Chance of a hoe's tines and blades")
    curtain: float = number(0.0, 0, 1, "Chance of a shroud's curtain along one edge or two")
    frame: float = number(0.0, 0, 1, "Chance of bars, plates and bolts")
    hose: float = number(0.0, 0, 1, "Chance of a hanging hose or cable")
    shoes: float = number(0.0, 0, 1, "Chance of the photographer's shoes and legs")
    reach: float = number(0.15, 0, 0.5, "How far they come in, as a share of the frame's shorter side")
    shade: float = number(0.0, 0, 1, "Chance of the shadow of a rig or a person that is out of view")
    drip_lines: float = number(0.0, 0, 1, "Chance that a field has a hose lying beside each row")
    stakes: float = number(0.0, 0, 20, "Marker stakes per m²; a view that would hold over 100 has none")


class Survey(Schema):
    pattern: Literal["robot", "drone"] = Field(
        default="robot", description="Along one row, or back and forth"
    )
    frames: int = number(1, 1, 2000, "Consecutive frames over one field; 1 is no survey")
    overlap: float = number(0.3, 0, 0.99, "Share of a frame that the next one sees again")
    lanes: int = number(3, 1, 100, "A drone's passes")
    side_overlap: float = number(0.3, 0, 0.99, "Overlap between neighbouring passes")
    wobble: float = number(0.5, 0, 10, "Scatter of the camera's angles from frame to frame, degrees")


class Settings(Schema):
    camera: Camera = Field(default_factory=Camera)
    crop: Crop = Field(default_factory=Crop)
    weeds: Weeds = Field(default_factory=Weeds)
    field: FieldPlan = Field(default_factory=FieldPlan)
    soil: Soil = Field(default_factory=Soil)
    terrain: Terrain = Field(default_factory=Terrain)
    light: Light = Field(default_factory=Light)
    sky: Sky = Field(default_factory=Sky)
    sensor: Sensor = Field(default_factory=Sensor)
    equipment: Equipment = Field(default_factory=Equipment)
    survey: Survey = Field(default_factory=Survey)
    textures: str | None = Field(default=None, description="A folder of photo cut-outs")

    @model_validator(mode="after")
    def _lanes_have_frames(self) -> Self:
        if self.survey.pattern == "drone" and 1 < self.survey.frames < self.survey.lanes:
            raise ValueError("survey.lanes cannot be more than survey.frames")
        return self
