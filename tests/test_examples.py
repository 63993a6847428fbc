import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_example_runs(example, tmp_path):
    result = subprocess.run(
        [sys.executable, example], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout or list(tmp_path.iterdir()), "it showed nothing"


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_example_recipe_renders(example, agrisim, tmp_path):
    agrisim("preview --n 1 --size 64x48 --config", example, "--out", tmp_path / "preview.png")
    assert (tmp_path / "preview.png").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs bash")
def test_slurm_array_example_fills_a_folder(agrisim, tmp_path):
    for task in "01":
        slurm = {"SLURM_ARRAY_TASK_ID": task, "SLURM_ARRAY_TASK_COUNT": "2"}
        environment = {**os.environ, **slurm, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        command = ["bash", EXAMPLES / "slurm_array.sh", "--n", "2", "--size", "64x48"]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
    assert "Clean" in agrisim("check", tmp_path / "dataset").stdout
