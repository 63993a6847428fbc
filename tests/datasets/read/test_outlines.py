import base64
import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco_mask

from agrisim.datasets.export.polygons import outline
from agrisim.datasets.read import IGNORE, find_images, open_dataset
from agrisim.datasets.read.regions import Polygons
from agrisim.errors import AgrisimError

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


@pytest.fixture(scope="module")
def plants(truth):
    """Each plant's class and whole shape, the crop last although a weed lies on it."""
    _, weeds = cv2.connectedComponents((truth == 2).view(np.uint8))
    return [(2, weeds == 1), (2, weeds == 2), (1, cv2.circle(np.zeros_like(truth), (22, 20), 13, 1, -1) > 0)]


def contour(mask):
    return cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0][:, 0]


def runs(mask):
    edges = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    return np.diff([0, *edges, mask.size]).tolist()


def coco(plants, names=("crop", "weed"), form="polygon", file="a.png", **extra):
    def segmentation(mask):
        if form == "polygon":
            return [contour(mask).ravel().tolist()]
        packed = coco_mask.encode(np.asfortranarray(mask))["counts"].decode()
        return {"size": mask.shape, "counts": packed if form == "packed" else runs(mask.T)}

    height, width = plants[0][1].shape
    return json.dumps(
        {
            "categories": [{"id": i, "name": name} for i, name in enumerate(["unused", *names])],
            "images": [{"id": 7, "file_name": file, "width": width, "height": height}],
            "annotations": [
                {"image_id": 7, "category_id": kind, "segmentation": segmentation(mask), **extra}
                for kind, mask in plants
            ],
        }
    )


def yolo(plants):
    points = [(kind - 1, (contour(mask) / mask.shape[::-1]).ravel().round(5)) for kind, mask in plants]
    return "".join(f"{kind} {' '.join(map(str, ring))}\r\n" for kind, ring in points)


def labelme(plants):
    shapes = [
        {"label": ["", "Beet", "weed"][kind], "points": contour(mask).tolist()} for kind, mask in plants
    ]
    png = base64.b64encode(cv2.imencode(".png", plants[0][1][20:, 25:] * np.uint8(1))[1]).decode()
    shapes[0] |= {"shape_type": "mask", "points": [[25, 20], [79, 59]], "mask": png}
    shapes[2]["group_id"] = 1
    stem = {"label": "stem", "shape_type": "point", "points": [[22, 20]], "group_id": 1}
    return json.dumps(
        {"shapes": [*shapes[::-1], stem], "imagePath": "..\\a.png", "imageHeight": 60, "imageWidth": 80}
    )


def cvat(plants):
    box = plants[2][1][5:40, 3:50]
    return f"""<?xml version="1.0" encoding="utf-8"?><annotations><version>1.1</version>
    <image id="0" name="a.png" width="80" height="60">
    <polygon label="Weeds" points="26.00,24.00;36.00,24.00;36.00,32.00;26.00,32.00" z_order="0"/>
    <polygon label="Weeds" points="8,45;16,45;16,54;8,54" z_order="0"/>
    <mask label="maize" rle="{str(runs(box))[1:-1]}" left="3" top="5" width="47" height="35" group_id="4"/>
    <points label="stem" points="22.5,20.5" group_id="4"/><tag label="sunny"/>
    </image></annotations>"""


FORMS = {
    "COCO polygons": lambda p: {"annotations/instances.json": coco(p)},
    "COCO runs": lambda p: {"Labels.JSON": "\ufeff" + coco(p, ("Sugar Beet", "Weeds"), "runs")},
    "COCO packed": lambda p: {
        "dataset.json": coco(p, ("corn", "fat hen"), "packed", "C:\\my\\images\\A.PNG")
    },
    "YOLO data.yaml": lambda p: {"labels/a.txt": yolo(p), "data.yaml": "names: {0: soy, 1: grass}"},
    "YOLO classes.txt": lambda p: {
        "images/a.txt": yolo(p),
        "images/classes.txt": "\ufeffcrop\r\nweed\r\n\r\n",
    },
    "LabelMe beside": lambda p: {"images/a.json": labelme(p)},
    "LabelMe apart": lambda p: {"json/a.json": labelme(p)},
    "CVAT": lambda p: {"annotations.xml": cvat(p)},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_label_and_plants(folder, photo, truth, plants, form):
    strays = {"README.txt": "Photos of 2024", "settings.json": "{broken", "images/a.xml": "<annotation/>"}
    dataset = open_dataset(folder({"images/a.png": photo} | strays | FORMS[form](plants)))
    assert (dataset.layout, len(dataset), dataset.classes.names) == (
        form.split()[0],
        1,
        ("soil", "crop", "weed"),
    )
    assert np.array_equal(dataset.load(0).label, truth)
    ids = dataset.samples[0].instances()
    assert sorted(truth[ids == number].mean() for number in range(1, ids.max() + 1)) == [1, 2, 2]


@pytest.mark.parametrize("form", ["LabelMe beside", "CVAT", "COCO", "stems.json"])
def test_stems(folder, photo, truth, plants, form):
    listed = json.dumps({"A": [{"class": "crop", "name": "haricot", "x": 22, "y": 20}]})
    files = {
        "COCO": {"a.json": coco(plants[2:], keypoints=[22.5, 20.5, 2])},
        "stems.json": {"stems.json": listed, "label/a.png": truth},
    }.get(form) or {name.replace("images/", "rgb/"): text for name, text in FORMS[form](plants).items()}
    (stem,) = open_dataset(folder({"rgb/a.png": photo} | files)).samples[0].stems()
    assert stem[:3] == (22, 20, "crop")


def test_freehand_polygons_cover_what_cocos_own_tools_say(folder, photo, plants):
    values = json.loads(coco(plants[2:]))
    rings = values["annotations"][0]["segmentation"] = [[-4.2, 3.3, 40.7, 9.1, 70.2, 66.6, 11.5, 30.4]]
    label = open_dataset(folder({"a.png": photo, "coco.json": json.dumps(values)})).load(0).label
    assert np.array_equal(label, coco_mask.decode(coco_mask.frPyObjects(rings, 60, 80))[..., 0])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(arrays(bool, (9, 9)))
def test_a_joined_outline_loses_no_pixel(mask):
    if mask.any():
        window, part = (
            Polygons([outline(mask).astype(np.float32)], on_centres=True).patch((9, 9)).within((9, 9))
        )
        assert part[mask[window]].sum() == mask.sum()


def test_the_lines_that_join_a_plants_parts_are_not_painted():
    mask = np.zeros((30, 40), bool)
    mask[2:8, 3:9] = mask[13:20, 30:36] = True
    window, part = (
        Polygons([outline(mask).astype(np.float32)], on_centres=True).patch((30, 40)).within((30, 40))
    )
    assert np.array_equal(part, mask[window])


def test_names_that_are_not_plain_are_asked_for(folder, photo, truth, plants):
    root = folder({"a.png": photo, "coco.json": coco(plants, ("Rübe", "Distel"))})
    with pytest.raises(AgrisimError, match="each of 'Distel', 'Rübe' in"):
        open_dataset(root)
    for classes in ("rübe=crop, DISTEL=weed", "crop=Rübe,other=weed", "Rübe:crop,Distel:weed"):
        dataset = open_dataset(root, classes)
        assert np.array_equal(dataset.load(0).label, truth)
    assert dataset.classes.names == ("soil", "Rübe", "Distel")
    assert np.array_equal(
        open_dataset(root, "Rübe=crop", ignore="distel").load(0).label == IGNORE, truth == 2
    )


def test_a_mapping_for_masks_leaves_plain_names_alone(folder, photo, truth, plants):
    root = folder({"a.png": photo, "coco.json": coco(plants, ("beet", "weed"))})
    assert np.array_equal(open_dataset(root, "0=soil,2=crop,other=weed").load(0).label, truth)


def test_a_box_is_no_outline(folder, photo, truth, plants):
    files = {"images/a.png": photo, "data.yaml": "names: [crop, weed]"}
    with pytest.raises(AgrisimError, match="no outlines"):
        open_dataset(folder(files | {"labels/a.txt": "1 0.75 0.75 0.1 0.1"}))
    label = open_dataset(folder({"labels/a.txt": yolo(plants) + "1 0.75 0.75 0.1 0.1"})).load(0).label
    expected = truth.copy()
    expected[42:48, 56:64] = IGNORE
    assert np.array_equal(label, expected)


def test_splits_come_from_file_names_and_from_data_yaml(folder, photo, plants):
    files = {}
    for split, place in (("train", "north"), ("val", "south")):
        files |= {
            f"coco/{split}2017/a.png": photo,
            f"coco/annotations/instances_{split}2017.json": coco(plants),
        }
        files |= {f"yolo/{place}/images/a.png": photo, f"yolo/{place}/labels/a.txt": yolo(plants)}
    files["yolo/data.yaml"] = "train: ../north/images\nval: /home/me/yolo/south/images\nnames: [crop, weed]"
    root = folder(files)
    for form in ("coco", "yolo"):
        assert [sample.split for sample in open_dataset(root / form).samples] == ["train", "val"]


@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_outlines_drawn_on_the_stored_photo_turn_with_it(folder, photo, truth, plants, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    root = folder({"a.png": photo, "coco.json": coco(plants[::-1], keypoints=[22.5, 20.5, 2])}, exif=exif)
    (sample,) = open_dataset(root).samples
    label, stem = sample.load().label, sample.stems()[0]
    assert np.array_equal(label, np.rot90(truth, {3: 2, 6: -1, 8: 1}[orientation]))
    assert np.argwhere(label == 1).mean(0) == pytest.approx([stem.y, stem.x], abs=1.5)


def test_outlines_still_fit_photos_that_were_resized(folder, photo, truth, plants):
    root = folder({"a.png": photo.repeat(2, 0).repeat(2, 1), "coco.json": coco(plants)})
    assert np.array_equal(open_dataset(root).load(0).label[::2, ::2], truth)


@pytest.mark.parametrize(
    ("form", "old", "new", "named"),
    [
        ("COCO polygons", '"category_id": 1', '"category_id": 9', "unknown category_id 9"),
        ("COCO polygons", '"file_name"', '"file"', "lacks 'file_name'"),
        ("COCO polygons", "}]}", "", "damaged at line 1"),
        ("COCO polygons", "[[26", "[[NaN", "not valid COCO"),
        ("COCO polygons", '"width": 80', '"width": 80000000', "size"),
        ("COCO runs", '"counts": [', '"counts": [99999, ', "not valid COCO"),
        ("YOLO data.yaml", "1 0.325", "1 26", r"a\.txt, line 1, .* fractions"),
        ("YOLO data.yaml", "1 0.325", "5 0.325", "class 5 has no name"),
        ("YOLO data.yaml", "1 0.325", "1 0,325", r"a\.txt, line 1"),
        ("LabelMe beside", '"point"', '"cuboid"', "cuboid"),
        ("CVAT", "<tag", '</image><track/><image name="b"><tag', "for video"),
        ("CVAT", 'width="47"', 'width="48"', "does not fill"),
        ("CVAT", "<annotations>", '<!DOCTYPE a [<!ENTITY b "c">]><annotations>', "damaged"),
    ],
)
def test_faults_are_named(folder, photo, plants, form, old, new, named):
    files = {name: text.replace(old, new) for name, text in FORMS[form](plants).items()}
    with pytest.raises(AgrisimError, match=named):
        open_dataset(folder({"images/a.png": photo} | files)).load(0)


def test_a_roboflow_projects_name_is_no_role(folder, photo, truth, plants):
    values = json.loads(coco(plants, ("cassava", "thistle")))
    for category, parent in zip(values["categories"], ("none", "weed", "weed"), strict=True):
        category["supercategory"] = parent
    values["categories"][0]["name"] = "weed"
    root = folder({"a.png": photo, "_annotations.coco.json": json.dumps(values)})
    with pytest.raises(AgrisimError, match="'cassava'"):
        open_dataset(root)
    assert np.array_equal(open_dataset(root, "cassava=crop,other=weed").load(0).label, truth)


@pytest.mark.parametrize("home", ["", "task 1/"])
@pytest.mark.parametrize("form", ["CVAT", "COCO", "YOLO", "masks"])
def test_an_export_with_its_images_may_lie_beside_the_photos(folder, photo, truth, plants, home, form):
    export = {
        "CVAT": {"annotations.xml": cvat(plants), "images/a.png": photo},
        "COCO": {"annotations/instances_default.json": coco(plants), "images/default/a.png": photo},
        "YOLO": {
            "labels/train/a.txt": yolo(plants),
            "data.yaml": "names: [crop, weed]",
            "images/train/a.png": photo,
        },
        "masks": {
            "SegmentationClass/a.png": truth,
            "classes.txt": "soil\ncrop\nweed",
            "JPEGImages/a.jpg": photo,
        },
    }[form]
    others = {"b.png": photo[::-1], "later/images/b.png": photo[:, ::-1]}
    root = folder(
        {"a.png": photo} | others | {home + name: content for name, content in export.items()}, quality=95
    )
    notes = []
    assert [sample.name for sample in find_images(root, note=notes.append)] == ["a", "b", "later/b"]
    assert any(note.startswith("1 copied photo passed over") for note in notes)
    (sample,) = open_dataset(root).samples
    assert (sample.image, sample.split) == (root / "a.png", "train" if form == "YOLO" else None)
    assert np.array_equal(sample.load().label, truth)


def test_colour_photos_are_not_taken_for_a_band_that_nobody_knows(folder, photo):
    root = folder({"colour/a.png": photo, "grey/a.png": photo[..., 0]})
    with pytest.raises(AgrisimError, match=r"has no band 'foo'.*choose from blue, green, red, rgb"):
        find_images(root / "colour", ("foo",))
    assert find_images(root / "grey", ("swir",))[0].has("swir")
