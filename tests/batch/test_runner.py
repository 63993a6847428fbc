import io
import json
import pickle
import shutil
import threading
import time
from operator import length_hint
from types import SimpleNamespace

import numpy as np
import pytest

from agrisim.batch import hardware, runner, worker
from agrisim.batch import job as job_module
from agrisim.batch.hardware import default_workers, usable_cores, worker_environment
from agrisim.batch.job import RenderJob
from agrisim.batch.messages import Task
from agrisim.batch.runner import render_dataset
from agrisim.datasets.codec import decode_layer
from agrisim.datasets.manifest import Manifest
from agrisim.errors import AgrisimError
from agrisim.render.devices import Device
from agrisim.render.renderer import Renderer


@pytest.fixture
def dataset(undisturbed, tmp_path):
    return shutil.copytree(undisturbed, tmp_path / "dataset")


def test_files_hold_what_the_renderer_returns(recipe, undisturbed):
    with Renderer() as renderer:
        frame = renderer.render(recipe.scene(seed=0, index=13))
    for layer in ("rgb", "nir", "label"):
        np.testing.assert_array_equal(decode_layer(undisturbed / layer / "000013.png"), frame.layers[layer])
    assert json.loads((undisturbed / "meta/000013.json").read_text()) == json.loads(json.dumps(frame.meta))


def test_manifest_and_split_lists_describe_the_dataset(recipe, undisturbed):
    manifest = json.loads((undisturbed / "dataset.json").read_text())
    assert (manifest["format"], manifest["frames"], manifest["seed"]) == (1, 20, 0)
    assert manifest["splits"] == {"train": 14, "val": 3, "test": 3}
    assert manifest["classes"] == ["soil", "crop", "weed"]
    assert manifest["renderers"] and manifest["bands"]
    assert type(recipe).from_dict(manifest["recipe"]).fingerprint() == manifest["fingerprint"]
    assert (undisturbed / "splits/val.txt").read_text() == "000002\n000009\n000016\n"


def test_growing_with_other_workers_gives_the_same_files(recipe, undisturbed, tmp_path, contents):
    render_dataset(recipe, tmp_path, 7, workers=2)
    status = render_dataset(recipe, tmp_path, 20, workers=3)
    assert (status.kept, status.rendered) == (7, 13)
    assert contents(tmp_path) == contents(undisturbed)


def test_a_new_layer_leaves_the_frames_untouched(recipe, dataset):
    def stamps():
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in dataset.glob("*/0*")}

    before = stamps()
    render_dataset(recipe, dataset, 3, layers=["rgb", "depth"], workers=1)
    assert before.items() < stamps().items()
    assert Manifest.load(dataset).layers == {"rgb": 20, "nir": 20, "label": 20, "plant": 20, "depth": 3}
    plant, label = (decode_layer(dataset / layer / "000002.png") for layer in ("plant", "label"))
    np.testing.assert_array_equal(plant > 0, label > 0)


def test_only_missing_files_are_rendered(recipe, undisturbed, dataset, contents):
    for name in ("nir/000004.png", "meta/000011.json", "splits/test.txt"):
        (dataset / name).unlink()
    (dataset / "nir/._000004.png").write_bytes(b"left by macOS")
    assert render_dataset(recipe, dataset, 20, workers=1).rendered == 2
    (dataset / "nir/._000004.png").unlink()
    assert contents(dataset) == contents(undisturbed)
    assert render_dataset(recipe, dataset, 20).workers == 0


def test_a_smaller_n_keeps_rendered_frames_and_forgets_the_rest(recipe, dataset):
    for path in dataset.glob("*/00001?.*"):
        path.unlink()
    render_dataset(recipe, dataset, 5)
    assert Manifest.load(dataset).frames == 10


def test_another_identity_is_refused_untouched(recipe, dataset, contents):
    before = contents(dataset)
    with pytest.raises(AgrisimError, match="seed 0, not 1"):
        render_dataset(recipe, dataset, 30, seed=1)
    with pytest.raises(AgrisimError, match=r"another recipe \(weeds.per_m2 differs"):
        render_dataset(recipe.override(["weeds.per_m2=1"]), dataset, 30)
    assert contents(dataset) == before


@pytest.mark.parametrize("name", ["notes.txt", "rgb/000000.png", "dataset.json", ".git/config"])
def test_someone_elses_files_are_refused_untouched(recipe, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"mine": 1}')
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(AgrisimError, match="folder"):
        render_dataset(recipe, tmp_path, 1)
    assert sorted(tmp_path.rglob("*")) == before
    assert (tmp_path / name).read_text() == '{"mine": 1}'


def test_a_users_folder_is_not_taken_for_a_layer(recipe, dataset):
    (dataset / "depth").mkdir()
    (dataset / "depth/000000.png").write_text("mine")
    with pytest.raises(AgrisimError, match="depth was not written by agrisim"):
        render_dataset(recipe, dataset, 20, layers=["depth"])


def test_a_newer_format_is_refused(recipe, tmp_path):
    (tmp_path / "dataset.json").write_text('{"format": 3}')
    with pytest.raises(AgrisimError, match="newer agrisim"):
        render_dataset(recipe, tmp_path, 1)


def test_a_second_run_is_refused_while_the_first_writes(recipe, tmp_path):
    def start_another(_):
        with pytest.raises(AgrisimError, match="another run"):
            render_dataset(recipe, tmp_path, 1)

    (tmp_path / ".DS_Store").touch()
    assert render_dataset(recipe, tmp_path, 1, on_frame=start_another).rendered == 1


def test_no_worker_writes_before_the_folder_is_claimed(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_refuse_small_disk", lambda *_: time.sleep(0.5))
    assert render_dataset(recipe, tmp_path / "new", 3, workers=1).rendered == 3


def test_a_run_that_cannot_start_leaves_no_folder(recipe, tmp_path):
    with pytest.raises(AgrisimError, match="no device 99"):
        render_dataset(recipe, tmp_path / "new", 1, device=99)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("first", [0, 1])
def test_shards_counted_from_0_or_1_cover_each_frame_once(recipe, tmp_path, first):
    jobs = [RenderJob(recipe, tmp_path, 10, 0, ("rgb",), None, (number + first, 3)) for number in range(3)]
    assert sorted(index for job in jobs for index in job.indices) == list(range(10))


def test_workers_take_the_jobs_gpus_in_turn(monkeypatch):
    listed = [Device(2, nvidia=True, cuda_index=0), Device(1, nvidia=True, cuda_index=1), Device(0, True)]
    for module in ("agrisim.batch.hardware", "agrisim.render.devices"):
        monkeypatch.setattr(f"{module}.usable_devices", lambda: listed)
    assert hardware.worker_devices(None, (64, 64), workers=5) == [0, 1, 0, 1, 0]
    assert hardware.worker_devices(1, (64, 64), workers=2) == [1, 1]
    monkeypatch.setattr(hardware, "usable_cores", lambda: 1)
    assert hardware.worker_devices(None, (64, 64)) == [0, 1]


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"cpu.max": "50000 100000", "memory.max": "450000000"}),
        (
            "0::/slurm/job_7/step_0",
            {"slurm/job_7/cpu.max": "100000 100000", "slurm/job_7/memory.max": "450000000"}
            | {"slurm/job_7/step_0/cpu.max": "max 100000", "slurm/job_7/step_0/memory.max": "max"},
        ),
        (
            "4:memory:/job_7\n2:cpu,cpuacct:/job_7",
            {"cpu,cpuacct/job_7/cpu.cfs_quota_us": "100000", "cpu,cpuacct/job_7/cpu.cfs_period_us": "100000"}
            | {"cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "100000"}
            | {"memory/job_7/memory.limit_in_bytes": "450000000"},
        ),
    ],
    ids=["container", "slurm", "cgroup v1"],
)
def test_workers_fit_the_cores_and_the_memory(own, files, tmp_path, monkeypatch):
    assert worker_environment(usable_cores())["LP_NUM_THREADS"] == "0"
    assert default_workers(pixels=10**12, gpus=0) == 1
    for name, text in {**files, "own": own}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(hardware, "_CGROUP", tmp_path)
    monkeypatch.setattr(hardware, "_OWN_CGROUPS", tmp_path / "own")
    assert (usable_cores(), hardware.most_workers(), default_workers(pixels=1, gpus=4)) == (1, 2, 1)


def test_a_worker_with_newer_code_than_its_run_is_refused(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(job_module, "generator_version", lambda: "before an update")
    with pytest.raises(AgrisimError, match="agrisim was changed"):
        render_dataset(recipe, tmp_path, 1)


def test_a_worker_that_outlives_its_run_writes_nothing(recipe, dataset, renderer):
    old, new = (RenderJob(recipe, dataset, 30, 0, ("rgb",), None, (0, 1)) for _ in range(2))
    task = Task(25, ("rgb",))
    frame = old.draw(renderer, task)
    with new.writer.claim(new.manifest()):
        assert old.finish(task, frame) and not (dataset / "rgb/000025.png").exists()
        assert new.finish(task, frame) is None and (dataset / "rgb/000025.png").exists()


class Relay:
    """Work whose frames can be finished only while the next is being drawn."""

    def __init__(self):
        self.drawing = [threading.Event() for _ in range(3)]

    def draw(self, renderer, task):
        self.drawing[task.frame].set()

    def finish(self, task, frame):
        return task.frame == 2 or self.drawing[task.frame + 1].wait(20)


def test_a_frame_is_encoded_while_the_next_is_drawn(monkeypatch):
    arriving = iter([(Relay(), None), *(Task(index, ()) for index in range(3))])
    monkeypatch.setattr(worker.pickle, "load", lambda _: next(arriving))
    replies = io.BytesIO()
    worker.serve(SimpleNamespace(peek=lambda _: length_hint(arriving)), replies)
    replies.seek(0)
    answers = [pickle.Unpickler(replies).load() for _ in range(3)]
    assert [(done.task.frame, done.result) for done in answers] == [(0, True), (1, True), (2, True)]
