import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from agrisim.errors import AgrisimError
from agrisim.io.marker import Marker, holds_predictions, read_marker
from agrisim.io.output import claim_file, claim_folder, staged_folder
from agrisim.io.threads import map_in_threads
from agrisim.origin import Origin
from agrisim.wording import as_flags

STORED = Path(__file__).parents[1] / "format_1"


def put(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("mine")


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("predict", ["images/a.png", "labels/a.png"]),
        ("predict", ["mask/a.png", "overlay/a.jpg"]),
        ("compare", ["runs/exp1/scores-1.json", "results.csv", "report.html"]),
        ("train", ["agrisim.json"]),
    ],
)
def test_a_users_folder_is_refused_untouched_even_with_overwrite(tmp_path, command, names):
    put(tmp_path, *names)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(AgrisimError, match="folder"), claim_folder(tmp_path, command, overwrite=True):
        pass
    assert sorted(tmp_path.rglob("*")) == before


def test_another_commands_folder_is_refused(tmp_path):
    with claim_folder(tmp_path, "train"):
        pass
    with pytest.raises(AgrisimError, match="`agrisim train` wrote"), claim_folder(tmp_path, "predict"):
        pass


def test_the_same_settings_resume_and_others_need_overwrite(tmp_path):
    put(tmp_path, ".DS_Store")
    first, second = (Origin(frozenset(photo)) for photo in "ab")
    with claim_folder(tmp_path, "predict", {"bands": ("rgb",)}, origin=first) as output:
        output.write("mask/a.png", b"1")
        output.write("mask/b.png", b"1")
    for path in tmp_path.glob("mask/*"):
        os.utime(path, (1, 1))
    with claim_folder(tmp_path, "predict", {"bands": ("rgb",)}) as output:
        assert output.has("mask/a.png") and not output.has("mask/c.png")
    other = (tmp_path, "predict", {"bands": ("nir",)})
    with pytest.raises(AgrisimError, match=r"\(bands\).*overwrite"), claim_folder(*other, overwrite=False):
        pass
    with claim_folder(*other, overwrite=True, origin=second) as output:
        assert not output.has("mask/a.png")
        output.write("mask/a.png", b"2")
    with claim_folder(*other) as output:  # the overwriting run was stopped halfway
        assert output.has("mask/a.png") and not output.has("mask/b.png")
    assert read_marker(tmp_path).origin == first | second and holds_predictions(tmp_path)


def test_only_runs_of_other_names_share_a_folder(tmp_path):
    with claim_folder(tmp_path, "compare"), claim_folder(tmp_path, "compare", run="other"):  # noqa: SIM117
        with pytest.raises(AgrisimError, match="another run"), claim_folder(tmp_path, "compare"):
            pass


def test_unmarked_folders_of_format_1_are_recognised(tmp_path):
    for name, command in {"dataset": "render", "model": "train", "gans": "augment train"}.items():
        assert read_marker(STORED / name).command == command
    put(tmp_path, f"compared/runs/{'0a' * 8}/scores-{'1b' * 8}.json", "compared/results.csv")
    with claim_folder(tmp_path / "compared", "compare"):
        assert (tmp_path / "compared/agrisim.json").exists()

    shutil.copytree(STORED / "masks", tmp_path / "predicted/mask")
    assert not holds_predictions(tmp_path / "predicted")
    put(tmp_path, "predicted/overlay/000000.jpg")
    assert holds_predictions(tmp_path / "predicted")
    Image.fromarray(np.zeros((4, 4), np.uint8)).save(tmp_path / "predicted/mask/000000.png")
    assert not holds_predictions(tmp_path / "predicted")

    (tmp_path / "augment.json").write_text('{"format": 1, "seed": 3}')
    marker = read_marker(tmp_path)
    assert marker.command == "augment apply" and marker.origin.used_labels and not marker.origin.labelled
    assert marker.differing_setting({"seed": 3}) is None


def test_a_staged_folder_appears_whole_or_not_at_all(tmp_path, contents):
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path, Marker("fit")) as staging:
        put(staging, "half.txt")
        raise KeyboardInterrupt
    assert not contents(tmp_path)
    with staged_folder(tmp_path, Marker("fit")) as staging:
        put(staging, "recipe.yaml")
    assert set(contents(tmp_path)) == {"agrisim.json", "recipe.yaml"}
    with pytest.raises(AgrisimError, match="not empty"), staged_folder(tmp_path, Marker("fit")):
        pass


def test_a_file_is_replaced_only_if_it_is_ours_or_that_is_asked_for(tmp_path):
    path = tmp_path / "new/a.onnx"
    with pytest.raises(AgrisimError, match="exists"), claim_file(path) as file:
        path.write_bytes(b"came in between")
    assert [p.read_bytes() for p in path.parent.iterdir()] == [b"came in between"]
    for content, permission in {b"1": {"overwrite": True}, b"2": {"is_own": lambda _: True}}.items():
        with claim_file(path, **permission) as file:
            file.write(content)
        assert path.read_bytes() == content


def test_the_command_line_shows_keywords_as_flags():
    message = 'give `mm_per_pixel=`, `overwrite=True`, `bands="rgb,nir"` or `soil_share=` to `agrisim fit`'
    assert (
        as_flags(message)
        == "give --mm-per-pixel, --overwrite, --bands rgb,nir or --real-soil to `agrisim fit`"
    )
    assert as_flags('`classes="Common thistle=weed"`') == '--classes "Common thistle=weed"'


def test_threads_keep_the_order_and_take_few_items_ahead():
    taken, started = [], []

    def items():
        for number in range(1000):
            taken.append(number)
            yield number

    results = map_in_threads(
        abs, items(), 3, threads=1, initializer=lambda: started.append(threading.get_ident())
    )
    assert [next(results) for _ in range(5)] == [0, 1, 2, 3, 4]
    results.close()
    assert len(taken) == 8 and len(started) == 1 and started != [threading.get_ident()]


def test_predictions_never_land_among_the_truth(agrisim, toy_field, tmp_path, contents):
    before = contents(toy_field(tmp_path))
    refused = agrisim("predict", STORED / "model", tmp_path, "--overwrite --out", tmp_path, status=1)
    assert "new or empty folder" in refused.stderr and contents(tmp_path) == before


def test_compare_keeps_a_users_results(agrisim, toy_field, tmp_path, contents):
    real, out = toy_field(tmp_path / "real", 12), tmp_path / "mine"
    put(out, "runs/exp1/log.txt", "results.csv", "report.html")
    before = contents(out)
    refused = agrisim("compare --arms real --steps 1 --real", real, "--out", out, status=1)
    assert "new or empty folder" in refused.stderr and contents(out) == before
