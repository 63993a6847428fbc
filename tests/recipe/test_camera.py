import cv2
import numpy as np
import pytest

from agrisim import AgrisimError, Camera

MATRIX = np.array([[310.0, 0, 165], [0, 305, 112], [0, 0, 1]])
DISTORTION = [-0.25, 0.08, 0.002, -0.001, 0.0]
ROS = f"""image_width: 320
image_height: 240
camera_name: narrow_stereo
camera_matrix: {{rows: 3, cols: 3, data: {MATRIX.ravel().tolist()}}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: {DISTORTION}}}
"""
KALIBR = f"""cam0:
  camera_model: pinhole
  intrinsics: [310, 305, 165, 112]
  distortion_model: radtan
  distortion_coeffs: {DISTORTION[:4]}
  resolution: [320, 240]
"""


@pytest.mark.parametrize(("old", "new"), [("radtan", "fov"), ("pinhole", "omni"), ("310, ", "")])
def test_an_unusable_kalibr_file_is_named(old, new, tmp_path):
    (tmp_path / "camchain.yaml").write_text(KALIBR.replace(old, new))
    with pytest.raises(AgrisimError, match=new or "four intrinsics"):
        Camera(calibration=str(tmp_path / "camchain.yaml"))


def test_ros_kalibr_and_opencv_files_give_the_same_lens(tmp_path):
    (tmp_path / "ros.yaml").write_text(ROS)
    storage = cv2.FileStorage(str(tmp_path / "opencv.yml"), cv2.FILE_STORAGE_WRITE)
    for key, value in (("image_width", 320), ("image_height", 240), ("camera_matrix", MATRIX)):
        storage.write(key, value)
    storage.write("distortion_coefficients", np.array([DISTORTION]).T)
    storage.write("image_points", np.zeros((2, 3, 4, 2), np.float32))
    storage.write("per_view_errors", np.zeros(3))
    storage.release()
    (tmp_path / "kalibr.yaml").write_text(KALIBR)
    # OpenCV 4 and earlier spell the directive with a colon.
    body = (tmp_path / "opencv.yml").read_text().split("\n", 1)[1]
    (tmp_path / "older.yml").write_text("%YAML:1.0\n" + body)
    for name in ("ros.yaml", "opencv.yml", "older.yml", "kalibr.yaml"):
        lens = Camera(calibration=str(tmp_path / name)).lens
        assert (lens.width, lens.height) == (320, 240)
        assert lens.matrix == pytest.approx(MATRIX)
        assert lens.distortion == pytest.approx([*DISTORTION, 0, 0, 0])


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("plumb_bob", "double_sphere", "double_sphere"),
        ("image_width", "wide", "image_width"),
        ("310.0", "1.0", "focal"),
    ],
)
def test_an_unusable_calibration_is_named(old, new, named, tmp_path):
    (tmp_path / "camera.yaml").write_text(ROS.replace(old, new))
    with pytest.raises(AgrisimError, match=named):
        Camera(calibration=str(tmp_path / "camera.yaml"))


def test_the_bonn_robot_has_its_published_focal_length_at_any_size():
    assert Camera(model="JAI AD-130GE").lens.fx == pytest.approx(2150.04, abs=0.1)
    half = Camera(model="jai-ad-130ge", image_width=648, image_height=483).lens
    assert (half.fx, half.cx, half.cy) == pytest.approx((1075, 323.5, 241), abs=0.1)
