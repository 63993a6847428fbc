"""A survey's tags, read back by Pillow and by GDAL, and checked against PROJ."""

import json
import re

import numpy as np
import pytest
import rasterio
from PIL import ExifTags, Image
from rasterio.warp import transform
from scipy.spatial.transform import Rotation

from agrisim import Camera, FieldPlan, render_dataset
from agrisim.io.exif import read_camera_notes
from agrisim.scene.geography import describe_position, locate
from agrisim.scene.view import View

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def by_proj(latitude, longitude, east, north):
    local = f"+proj=aeqd +lat_0={latitude} +lon_0={longitude} +datum=WGS84"
    return np.ravel(transform(local, "EPSG:4326", [east], [north]))[::-1]


@pytest.mark.parametrize("place", [(50.6, 7), (-35, -60), (0, 179.999), (70, 20)])
def test_positions_agree_with_proj_to_a_millimetre(place):
    plan = FieldPlan(latitude=place[0], longitude=place[1], bearing=90)
    assert locate(plan, 600, 700) == pytest.approx(by_proj(*place, 700, -600), abs=1e-8)


@pytest.mark.parametrize(
    "pose", [(0, 0, 0), (40, 25, 0), (200, -10, 30), (10, 90, 0), (70, 90, 20), (0, 130, 5)]
)
def test_yaw_pitch_and_roll_give_the_cameras_axes(pose):
    view = View(Camera(**dict(zip(("heading", "tilt", "roll"), pose, strict=True))))
    gps = describe_position(FieldPlan(latitude=0, longitude=0), view.position, view.rotation)
    body = Rotation.from_euler("ZYX", [gps["yaw"], gps["pitch"], gps["roll"]], degrees=True).as_matrix()
    nose, right, below = (body[[1, 0, 2]] * [[1], [1], [-1]]).T  # east, north, up
    assert np.allclose(np.stack([right, -nose, below], 1), view.rotation, atol=1e-5)


def test_a_surveys_files_tell_where_they_were_taken(small, tmp_path):
    place = "field={latitude: -34.5, longitude: -58.25, altitude: -20, bearing: 90}"
    flight = "survey={pattern: drone, frames: 4, lanes: 2, wobble: 0}"
    camera = "camera={height: 12, heading: 0, tilt: 0, x: 0, fov: 10}"
    render_dataset(
        small(place, flight, camera, preset="uav", size=(96, 64)), tmp_path, 4, image_format="jpg", workers=1
    )
    for index, yaw in enumerate((90, 90, 270, 270)):
        camera = json.loads((tmp_path / f"meta/{index:06d}.json").read_bytes())["camera"]
        (x, y, _), photo = camera["position"], tmp_path / f"rgb/{index:06d}.jpg"
        notes = read_camera_notes(photo)
        assert notes.place == pytest.approx(by_proj(-34.5, -58.25, y, -x), abs=1e-9) and notes.height == 12
        assert notes.diagonal == pytest.approx(np.hypot(96, 64) / camera["matrix"][0][0], rel=0.005)

        with rasterio.open(photo) as opened:
            tags, xmp = opened.tags(), opened.tags(ns="xml:XMP")["xml:XMP"]
        numbers = {
            key[5:]: [float(n) for n in re.findall(r"\(([\d.e-]+)\)", text)] for key, text in tags.items()
        }
        assert (tags["EXIF_GPSLatitudeRef"], tags["EXIF_GPSLongitudeRef"]) == ("S", "W")
        assert np.dot(numbers["GPSLatitude"], (1, 1 / 60, 1 / 3600)) == pytest.approx(
            -notes.place[0], abs=1e-7
        )
        assert (numbers["GPSAltitude"], tags["EXIF_GPSAltitudeRef"]) == ([8], "0x01")
        assert numbers["GPSImgDirection"] == [yaw] and f'Camera:Yaw="{yaw}.0' in xmp
        focal = numbers["FocalLength"][0] * numbers["FocalPlaneXResolution"][0] / 10
        assert focal == pytest.approx(camera["matrix"][0][0], rel=1e-4)

        jpg, band = Image.open(photo), Image.open(tmp_path / f"nir/{index:06d}.png")
        assert band.getexif().get_ifd(ExifTags.IFD.GPSInfo) == jpg.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        assert band.info["xmp"] == jpg.info["xmp"]
