"""Oversized input meets the real command in a process that has 1 GB and 20 CPU-seconds."""

import json
import os
import shutil
import struct
import subprocess
import sys
import zlib

import pytest
import tifffile

from agrisim import render_dataset

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
CAPPED = ["sh", "-c", 'ulimit -d 1000000 && ulimit -t 20 && exec "$@"', "sh", sys.executable, "-m", "agrisim"]
RENDER = ["render", "--n", "1", "--size", "64x64"]
LIST_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(8)
)
TEXT_BOMB = f"description: &text {'x' * 100_000}\ncrop: {{species: {{choice: [{'*text,' * 15_000}]}}}}"


@pytest.fixture
def capped(tmp_path):
    def run(*words):
        environment = {
            **os.environ,
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "LP_NUM_THREADS": "0",
        }
        ended = subprocess.run(
            [*CAPPED, *words], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert ended.returncode == 1, ended.stderr
        assert ended.stderr.count("\n") <= 1 and not (tmp_path / "dataset").exists(), ended.stderr
        return ended.stderr or ended.stdout

    return run


def write_huge_png(path, side):
    """Its header and checksums are sound, and its first megabyte of rows."""
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(10**6)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.mark.parametrize(
    ("option", "content", "named"),
    [
        ("--config=", LIST_BOMB, "more than 20,000 values"),
        ("--config=", TEXT_BOMB, "with its aliases written out"),
        ("--set=crop.species=", MERGE_BOMB, "more than 20,000 values"),
        ("--camera=", LIST_BOMB, "more than 20,000 values"),
    ],
    ids=["lists", "text", "species", "camera"],
)
def test_alias_bombs(capped, tmp_path, option, content, named):
    (tmp_path / "bomb.yaml").write_text(content)
    assert named in capped(*RENDER, f"{option}bomb.yaml")


@pytest.mark.parametrize(
    ("assignments", "named"),
    [
        (
            "weeds.per_m2=3000 camera.height=3.9 camera.fov=100 camera.distortion=0 camera.tilt=0",
            "the limit is 1,000,000",
        ),
        ("weeds.per_m2=3000 survey.pattern=drone survey.frames=2000 survey.lanes=100", "the limit is"),
        ("weeds.per_m2=3000 camera.height=3 camera.tilt=0 weeds.stage=9 weeds.old=1", "the limit is"),
        (
            "weeds.per_m2=1000 camera.height=0.2 weeds.stage=39 weeds.size=5 weeds.size_spread=0",
            "the limit is",
        ),
        ("a." * 3000 + "a=1", "nested deeper"),
        ("weeds.per_m2=0x" + "f" * 9000, "too long"),
        ("camera.image_width=8192 camera.image_height=8192", "of memory"),
    ],
    ids=lambda value: value[:30],
)
def test_huge_settings(capped, assignments, named):
    assert named in capped(*RENDER, *(f"--set={assignment}" for assignment in assignments.split()))


def test_huge_leaves(capped, tmp_path):
    names = [f"herb{number}.yaml" for number in range(64)]
    for name in names:
        (tmp_path / name).write_text(f"shapes: [{'{pixels: 1024, width: 1.2},' * 4}]\nlengths: {{1: 0.05}}")
    assert "pixels" in capped(*RENDER, f"--set=weeds.species={dict.fromkeys(names, 1)}")


@pytest.mark.parametrize(("kind", "side"), [("leaves", 60_000), ("soil", 12_000)])
def test_huge_textures(capped, tmp_path, kind, side):
    write_huge_png(tmp_path / f"photos/{kind}/huge.png", side)
    assert "pixels" in capped(*RENDER, "--textures", "photos")


def test_huge_photos(capped, tmp_path):
    for number in range(5):
        write_huge_png(tmp_path / f"photos/{number}.png", 60_000)
    assert ".png has over 170 megapixels" in capped("fit", "photos", "--out", "fitted")


def test_huge_files_in_a_dataset(capped, small, tmp_path):
    root = tmp_path / "stored"
    render_dataset(small(size=(32, 32)), root, 1, layers=["rgb", "label", "depth"])
    write_huge_png(root / "rgb/000000.png", 13_000)
    strip = iter([zlib.compress(bytes(10**6))])
    tifffile.imwrite(
        root / "depth/000000.tif",
        strip,
        shape=(30_000,) * 2,
        dtype="f4",
        compression="zlib",
        rowsperstrip=30_000,
    )
    assert "Damaged (2): rgb/000000.png, depth/000000.tif" in capped("check", root)
    assert "is damaged" in capped("export", root, "--format", "bonnet", "--out", "exported")

    manifest = json.loads((root / "dataset.json").read_text())
    manifest["layers"] = {f"layer{number}": 10**7 for number in range(500)}
    (root / "dataset.json").write_text(json.dumps(manifest))
    assert "dataset.json is damaged" in capped("check", root)
    os.truncate(root / "dataset.json", 2 * 10**9)
    assert "dataset.json is damaged" in capped("check", root)
    shutil.rmtree(root)
