"""From a camera's frame to stem points, with nothing but onnxruntime and NumPy.

    agrisim export-onnx model --size 1024x768 --out model.onnx
    python run_onnx.py model.onnx frame.npy

The frame is H×W×C, as the camera's driver gives it. Without arguments, agrisim first makes both files.
"""

import json
import sys

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view

LEAST_CHANCE = 0.25
APART, REACH = 3, 3  # In cells: between two stems, and by how much a vote may miss its stem.
CROP, WEED = 1, 2
SMALL_CROP, DOUBT, MOST_DOUBT = 0.4, 2.5, 4.0  # As in `agrisim predict`.


def find_stems(stems: np.ndarray, logits: np.ndarray, width: int) -> list[tuple[int, float, float, float]]:
    """Each plant's class, x, y and the chance that it is there, from the outputs for a frame this wide."""
    chance, votes = stems[0], stems[1:].transpose(1, 2, 0)
    around = sliding_window_view(np.pad(chance, APART), (2 * APART + 1,) * 2)
    cells = np.argwhere(chance > LEAST_CHANCE)
    rows, columns = cells[chance[*cells.T] == around[*cells.T].max((1, 2))].T
    logits = np.pad(logits, ((0, 0), (0, 3), (0, 3)), "edge")[:, 2::4, 2::4][
        :, : len(chance), : chance.shape[1]
    ]
    green = logits.argmax(0) > 0
    if not len(rows) or not green.any():
        return []

    # A plant is made of the cells that point at its stem. Those that point far may miss it by more.
    cell, places = width / chance.shape[1], votes[rows, columns]
    missed = np.linalg.norm(votes[green][:, None] - places, axis=2)
    pointed = np.linalg.norm(votes[green] - cell * (np.argwhere(green)[:, ::-1] + 0.5), axis=1)
    plant = np.where(missed.min(1) < REACH * cell + pointed / 2, missed.argmin(1), len(places))
    area = np.bincount(plant, minlength=len(places) + 1)[:-1]
    sums = np.column_stack([np.bincount(plant, own[green], len(places) + 1)[:-1] for own in logits])
    inner = np.pad(np.ones(np.subtract(chance.shape, 2), bool), 1)
    whole = ~np.isin(np.arange(len(places)), plant[~inner[green]])
    kinds = classes_of(sums / np.maximum(area, 1)[:, None], area, whole)
    return [(kinds[i], *places[i], chance[rows[i], columns[i]]) for i in np.flatnonzero(area > 1)]


def classes_of(logits: np.ndarray, area: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """A crop is sown on one day, so a whole plant far smaller than the rest of it is more likely a weed."""
    sizes = np.sort(area[(logits[:, 1:].argmax(1) + 1 == CROP) & (area > 0)])
    if len(sizes) and logits.shape[1] == 3:  # With finer classes, CROP and WEED would be lists.
        usual = sizes[np.searchsorted(sizes.cumsum(), sizes.sum() / 2)]
        doubt = DOUBT * np.log(SMALL_CROP * usual / np.maximum(area, 1))
        logits[:, WEED] += whole * doubt.clip(0, MOST_DOUBT)
    return logits[:, 1:].argmax(1) + 1


def make_files() -> tuple[str, str]:
    """What you would do on a workstation."""
    from pathlib import Path

    import agrisim as ag
    from agrisim.learn.builtin import builtin
    from agrisim.learn.onnx_export import export

    model = builtin().model("sugar_beet")
    model.inputs = model.inputs.for_frames(None, long_side=512)
    export(model, Path("out/robot/model.onnx"), overwrite=True, size=(512, 384))
    recipe = ag.Recipe.preset("bonn").with_values(
        {"camera.image_width": 512, "camera.image_height": 384, "crop.stage": 14}
    )
    with ag.Renderer() as renderer:
        np.save("out/robot/frame.npy", renderer.render(recipe.scene(), ["rgb"]).rgb)
    return "out/robot/model.onnx", "out/robot/frame.npy"


if __name__ == "__main__":
    model_file, frame_file = sys.argv[1:] or make_files()
    session = onnxruntime.InferenceSession(model_file, providers=["CPUExecutionProvider"])
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    frame = np.load(frame_file)
    stems, logits = session.run(["stems", "logits"], {"image": frame[None]})
    print("class,x,y,chance")
    for kind, x, y, chance in find_stems(stems[0], logits[0], frame.shape[1]):
        print(f"{classes[kind]},{x:.1f},{y:.1f},{chance:.2f}")
