"""A real Dask scheduler and worker processes, all bound to loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

import agrisim
from agrisim import AgrisimError, Recipe, render_dataset
from agrisim.batch import packed_job

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# Each process finds another folder under this path, as machines without a shared disk do.
OWN_FOLDER = Path("/proc/self/cwd")


class Dask:
    def __init__(self, home, wait_until):
        self.home, self.file, self.processes = home, home / "scheduler.json", []
        # It passes the job on without being able to import agrisim.
        self.scheduler = self._start("scheduler", "--port", "0", agrisim_source="raise ImportError")
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def add_worker(self, threads=1, **options):
        return self._start("worker", "--no-nanny", "--nthreads", str(threads), **options)

    def _start(self, role, *options, cwd=None, agrisim_source=None):
        own = self.home / str(len(self.processes))
        own.mkdir()
        if agrisim_source:
            (own / "agrisim.py").write_text(agrisim_source)
        path = os.pathsep.join([str(own), *sys.path])
        environment = {**os.environ, "PYTHONPATH": path, "DASK_TEMPORARY_DIRECTORY": str(own)}
        command = [sys.executable, "-m", "dask", role, *ON_LOOPBACK, "--scheduler-file", self.file, *options]
        self.processes.append(psutil.Popen(command, cwd=cwd or own, env=environment))
        return self.processes[-1]

    def stop(self):
        while self.processes:
            process = self.processes.pop()
            if process.poll() is None:
                hosts = {connection.laddr.ip for connection in process.net_connections()}
                process.kill()
                process.wait()
                assert hosts <= {"127.0.0.1"}


@pytest.fixture
def dask(tmp_path_factory, wait_until):
    started = Dask(tmp_path_factory.mktemp("dask"), wait_until)
    yield started
    started.stop()


@pytest.fixture
def own_recipe(tmp_path):
    """A recipe with every kind of file that one can name."""
    home = tmp_path / "my files"
    noise = np.random.default_rng(0).integers(60, 200, (40, 40, 4), np.uint8)
    noise[..., 3] = np.pad(np.full((30, 20), 255), ((5, 5), (10, 10)))
    for name in ("Leaves/RGB/a.PNG", "Leaves/NIR/a.png", "soil/b.png"):
        (home / "photos" / name).parent.mkdir(parents=True)
        Image.fromarray(noise).save(home / "photos" / name)
    lens = {"camera_matrix": [90, 0, 31, 0, 90, 24, 0, 0, 1], "distortion_coefficients": [0.01, 0, 0, 0]}
    size = {"image_width": 64, "image_height": 48}
    documents = {
        "herb.yaml": {"shapes": [{"pixels": 32}], "lengths": "LENGTHS"},
        "rig.yaml": {**size, "fov": 50, "bands": {"nir": {"centre": 800, "width": 40}}},
        "lens.yml": size | lens,
        "recipe.yaml": {
            "camera": {"model": "rig.yaml", "calibration": "lens.yml"},
            "weeds": {"species": {"herb.yaml": 1, "galium_aparine": 1}},
            "textures": "photos",
        },
    }
    for name, document in documents.items():
        (home / name).write_text(json.dumps(document).replace('"LENGTHS"', "{1: 0.05}"))
    return home / "recipe.yaml"


def test_workers_without_the_files_or_the_folder_give_the_same_frames_though_one_is_killed(
    dask, own_recipe, tmp_path, contents, wait_until
):
    render_dataset(Recipe.load(own_recipe), tmp_path / "alone", 80, image_format="jpg", workers=1)
    options = ["--config", own_recipe, "--n", "80", "--out", OWN_FOLDER / "out", "--scheduler", dask.address]
    command = [sys.executable, "-m", "agrisim", "render", *options, "--image-format", "jpg"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        try:
            assert run.stderr.readline().startswith("Waiting for a worker")
            shutil.rmtree(own_recipe.parent)
            doomed = dask.add_worker()
            wait_until(lambda: any(tmp_path.glob("out/rgb/*")) or run.poll() is not None)
            doomed.kill()  # the only holder of the recipe, and of any frames not yet fetched
            assert len(list(tmp_path.glob("out/rgb/*"))) < 80
            dask.add_worker(threads=2)
            errors = run.communicate(timeout=120)[1]
            assert run.returncode == 0 and "Traceback" not in errors, errors
        finally:
            run.kill()
    assert contents(tmp_path / "out") == contents(tmp_path / "alone")
    assert not list(dask.home.glob("*/out"))


def test_workers_that_see_the_folder_write_to_it_and_a_lost_scheduler_loses_nothing(
    dask, recipe, undisturbed, tmp_path, contents, monkeypatch
):
    from agrisim.datasets.writer import DatasetWriter

    written_here, write = [], DatasetWriter.write
    monkeypatch.setattr(DatasetWriter, "write", lambda *given: written_here.append(write(*given)))
    dask.add_worker()
    render_dataset(recipe, tmp_path / "whole", 20, scheduler=str(dask.file))
    assert contents(tmp_path / "whole") == contents(undisturbed)
    assert 0 < len(written_here) < 20

    monkeypatch.setattr("agrisim.batch.cluster._CONNECT_SECONDS", 1)
    with pytest.raises(AgrisimError, match=r"lost the Dask scheduler.*resumes"):
        render_dataset(recipe, tmp_path / "cut", 500, scheduler=dask.address, on_frame=lambda _: dask.stop())
    with pytest.raises(AgrisimError, match="no Dask scheduler answers"):
        render_dataset(recipe, tmp_path / "cut", 500, scheduler=dask.address)
    assert render_dataset(recipe, tmp_path / "cut", 20, workers=1).kept
    resumed = contents(tmp_path / "cut")
    assert all(resumed[name] == content for name, content in contents(undisturbed).items() if "/0" in name)


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("raise ImportError(name='agrisim')", "lacks agrisim: install"),
        (f"__version__ = '0.0.9'; __path__ = {agrisim.__path__}", "has agrisim 0.0.9"),
    ],
    ids=["none", "older"],
)
def test_a_worker_with_another_agrisim_is_named_before_anything_is_written(
    dask, recipe, tmp_path, source, named
):
    dask.add_worker(agrisim_source=source)
    with pytest.raises(AgrisimError, match=rf"^the Dask worker at tcp://127.0.0.1:\d+ {named}"):
        render_dataset(recipe, tmp_path / "out", 2, scheduler=dask.address)
    assert not list(tmp_path.iterdir())


def test_too_many_textures_to_send_are_refused(own_recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(packed_job, "MOST_BYTES", 1000)
    with pytest.raises(AgrisimError, match="`scheduler=` sends at most"):
        render_dataset(Recipe.load(own_recipe), tmp_path / "out", 1, scheduler="")
