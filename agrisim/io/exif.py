"""What a camera noted about a photo: read from real ones, and written into rendered ones."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from agrisim.io.images import DamagedImage, open_photo

_FILM_DIAGONAL, _FILM_WIDTH = 43.27, 36  # mm
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Camera="http://pix4d.com/camera/1.0/" '
    'xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" '
    'drone-dji:RelativeAltitude="{relative_altitude:+.3f}" '
    'Camera:Yaw="{yaw:.4f}" Camera:Pitch="{pitch:.4f}" Camera:Roll="{roll:.4f}" '
    'Camera:GPSXYAccuracy="0.01" Camera:GPSZAccuracy="0.01"/></rdf:RDF></x:xmpmeta>'
)


class CameraNotes(NamedTuple):
    diagonal: float | None = None
    """Of the view, in metres at a distance of one metre."""
    place: tuple[float, float] | None = None
    """Degrees north and east."""
    height: float | None = None
    """Metres above a drone's take-off."""


def read_camera_notes(path: Path) -> CameraNotes:
    """Whatever is missing or makes no sense is None."""
    try:
        with open_photo(path) as image:
            if image.format == "PNG":  # Pillow would decode it all to look.
                return CameraNotes()
            exif, xmp = image.getexif(), image.info.get("xmp", b"")
            focal = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
            gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    except DamagedImage:
        return CameraNotes()
    north, east = _degrees(gps.get(2), gps.get(1) == "S"), _degrees(gps.get(4), gps.get(3) == "W")
    height = re.search(rb'RelativeAltitude(?:="|>)\+?(\d{1,4}(?:\.\d+)?)', bytes(xmp))
    return CameraNotes(
        _FILM_DIAGONAL / focal if isinstance(focal, int) and 13 <= focal <= 1000 else None,
        (north, east) if math.isfinite(north + east) and (north or east) else None,
        float(height[1]) if height else None,
    )


def _degrees(parts: tuple | None, negative: bool) -> float:
    if not isinstance(parts, tuple):
        return math.nan
    return (-1 if negative else 1) * sum(float(part) / 60**place for place, part in enumerate(parts))


class Geotag(NamedTuple):
    """What photogrammetry needs to know of a drone's photo. Metres and degrees."""

    model: str
    size: tuple[int, int]
    focal_pixels: tuple[float, float]
    latitude: float
    longitude: float
    altitude: float
    relative_altitude: float
    yaw: float
    """Of the image's top, clockwise from north."""
    pitch: float
    """0 is straight down and 90 level."""
    roll: float

    def exif(self) -> bytes:
        """The sensor is given the width of 35 mm film, so that both ways to the focal length agree."""
        exif, base, gps = Image.Exif(), ExifTags.Base, ExifTags.GPS
        exif.update({base.Make: "agrisim", base.Model: self.model, base.Orientation: 1})
        millimetres = self.focal_pixels[0] * _FILM_WIDTH / max(self.size)
        per_cm = [_rational(10 * focal / millimetres) for focal in self.focal_pixels]
        exif[ExifTags.IFD.Exif] = {
            base.ExifVersion: b"0232",
            base.ExifImageWidth: self.size[0],
            base.ExifImageHeight: self.size[1],
            base.FocalLength: _rational(millimetres),
            base.FocalLengthIn35mmFilm: round(self.focal_pixels[0] * _FILM_DIAGONAL / math.hypot(*self.size)),
            base.FocalPlaneXResolution: per_cm[0],
            base.FocalPlaneYResolution: per_cm[1],
            base.FocalPlaneResolutionUnit: 3,
        }
        exif[ExifTags.IFD.GPSInfo] = {
            gps.GPSVersionID: bytes([2, 3, 0, 0]),
            gps.GPSLatitudeRef: "NS"[self.latitude < 0],
            gps.GPSLatitude: _sexagesimal(self.latitude),
            gps.GPSLongitudeRef: "EW"[self.longitude < 0],
            gps.GPSLongitude: _sexagesimal(self.longitude),
            gps.GPSAltitudeRef: bytes([self.altitude < 0]),
            gps.GPSAltitude: _rational(abs(self.altitude)),
            gps.GPSImgDirectionRef: "T",
            gps.GPSImgDirection: _rational(self.yaw),
            gps.GPSMapDatum: "WGS-84",
        }
        return exif.tobytes().removeprefix(b"Exif\0\0")

    def xmp(self) -> bytes:
        return _XMP.format(**self._asdict()).encode()


def _rational(value: float) -> IFDRational:
    return IFDRational(round(value * 10_000), 10_000)


def _sexagesimal(degrees: float) -> tuple[IFDRational, ...]:
    minutes, microseconds = divmod(round(abs(degrees) * 3600 * 10**6), 60 * 10**6)
    return IFDRational(minutes // 60), IFDRational(minutes % 60), IFDRational(microseconds, 10**6)
