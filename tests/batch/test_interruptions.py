"""Real signals and real full disks. Whatever happens, resuming ends with the same files."""

import functools
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from agrisim.batch import pool
from agrisim.batch.runner import render_dataset
from agrisim.errors import AgrisimError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
RENDER = [sys.executable, "-m", "agrisim", "render", "--size", "96x64"]


def start(out, *options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    hear = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        [*RENDER, "--out", out, *options], start_new_session=True, preexec_fn=hear, **pipes
    )


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def own_workers():
    children = [child for child in psutil.Process().children() if not has_ended(child)]
    return [child for child in children if "agrisim.batch.worker" in child.cmdline()]


def test_ctrl_c_and_kills_lose_nothing_and_leave_no_worker(
    recipe, undisturbed, tmp_path, contents, wait_until
):
    stops = [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)]
    for send, number in stops:
        enough = len(list(tmp_path.glob("rgb/*"))) + 2
        run = start(tmp_path, "--n", "500", "--workers", "2")
        wait_until(lambda enough=enough: len(list(tmp_path.glob("rgb/*"))) >= enough)
        workers = psutil.Process(run.pid).children()
        send(run.pid, number)
        _, errors = run.communicate(timeout=120)
        if number == signal.SIGINT:
            assert (run.returncode, errors.splitlines()[-1]) == (
                130,
                "agrisim: stopped; the same command resumes",
            )
            assert "Traceback" not in errors
        assert len(workers) == 2
        wait_until(lambda workers=workers: all(map(has_ended, workers)))

    render_dataset(recipe, tmp_path, 20)
    resumed = contents(tmp_path)
    assert all(resumed[name] == content for name, content in contents(undisturbed).items() if "/0" in name)
    assert not list(tmp_path.rglob("*.partial"))


def test_dead_and_frozen_workers_are_replaced(recipe, undisturbed, tmp_path, contents, monkeypatch):
    def disturb(status):
        if status.rendered == 2:
            own_workers()[0].kill()
        if status.rendered == 9:
            own_workers()[0].suspend()
            monkeypatch.setattr(pool, "_STUCK_SECONDS", 0.5)

    replace = pool._Worker.stop

    def restore_patience(worker):
        monkeypatch.setattr(pool, "_STUCK_SECONDS", 600)
        replace(worker)

    monkeypatch.setattr(pool._Worker, "stop", restore_patience)
    render_dataset(recipe, tmp_path, 20, workers=1, on_frame=disturb)
    assert contents(tmp_path) == contents(undisturbed)
    assert not own_workers()


def test_workers_that_always_die_end_the_run_with_their_reason(recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "nonsense")  # no interpreter starts with this
    with pytest.raises(AgrisimError, match=r"3 workers died on frame 0: \w"):
        render_dataset(recipe, tmp_path, 1)


def test_shards_fill_one_folder_at_the_same_time(undisturbed, tmp_path, contents):
    runs = [start(tmp_path / "new", "--n", "20", "--workers", "1", "--shard", f"{i}/3") for i in range(3)]
    for run in runs:
        output, errors = run.communicate(timeout=120)
        assert run.returncode == 0, errors
        assert "Wrote 7 frames" in output or "Wrote 6 frames" in output
    assert contents(tmp_path / "new") == contents(undisturbed)


def test_two_runs_started_on_one_folder_leave_it_whole(undisturbed, tmp_path, contents):
    runs = [start(tmp_path / "new", "--n", "20", "--workers", "1") for _ in range(2)]
    endings = sorted((run.communicate(timeout=120)[1], run.returncode) for run in runs)
    assert endings[0] == ("", 0)
    assert endings[1] == ("", 0) or "another run is writing" in endings[1][0]
    assert contents(tmp_path / "new") == contents(undisturbed)


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 2 MB and 200 files, mounted where only one process sees it, and reached by /proc."""
    script = 'mount -t tmpfs -o size=2m,nr_inodes=200 tmpfs "$0" && echo mounted && read -r _'
    if not shutil.which("unshare"):
        pytest.skip("needs Linux")
    command = ["unshare", "--mount", *["--map-root-user"] * (os.getuid() != 0), "sh", "-c", script, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("may not mount a file system")
        yield type(tmp_path)(f"/proc/{holder.pid}/root{tmp_path}")


def test_a_disk_that_fills_up_stops_the_run_and_it_resumes(recipe, undisturbed, small_disk, contents):
    filler, out = small_disk / "filler", small_disk / "dataset"

    def fill_disk(status):
        if status.rendered == 3:
            with suppress(OSError):
                filler.write_bytes(bytes(3_000_000))

    with pytest.raises(AgrisimError, match=r"No space left.*resumes"):
        render_dataset(recipe, out, 20, workers=1, on_frame=fill_disk)
    filler.unlink()
    assert render_dataset(recipe, out, 20, workers=1).kept >= 3
    assert contents(out) == contents(undisturbed)


def test_a_disk_that_is_clearly_too_small_is_refused_first(recipe, small_disk):
    with pytest.raises(AgrisimError, match=r"need about [\d.]+ GB .* 2.1 MB free"):
        render_dataset(recipe, small_disk / "dataset", 1_000_000, workers=1)
    assert not list(small_disk.iterdir())


def test_a_disk_with_too_few_inodes_is_refused_first(recipe, small_disk):
    with pytest.raises(AgrisimError, match=r"need 600 files .* inodes for 199"):
        render_dataset(recipe.override(["weeds.per_m2=0", "crop.gaps=1"]), small_disk, 300, layers=["label"])
