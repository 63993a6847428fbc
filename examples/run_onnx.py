"""From a camera's frame to stem points, with nothing but onnxruntime and NumPy.

    agrisim export-onnx model --size 1024x768 --out model.onnx
    python run_onnx.py model.onnx frame.npy

The frame is H×W×C, as the camera's driver gives it. Without arguments, agrisim first makes both files.
"""

import json
import sys

import numpy as np
import onnxruntime

LEAST_CHANCE = 0.15
REACH = 3  # Cells by which a plant's votes may miss its stem.


def find_stems(label: np.ndarray, stems: np.ndarray) -> list[tuple[int, float, float, float]]:
    """Each plant's class, x, y and the chance that it is there, from one frame's two outputs."""
    chance, votes = stems[0], stems[1:].transpose(1, 2, 0)
    cell = label.shape[1] / chance.shape[1]
    rows, columns = (
        ((np.arange(n) + 0.5) * side / n).astype(int)
        for n, side in zip(chance.shape, label.shape, strict=True)
    )
    kinds = label[np.ix_(rows, columns)]
    voters, their_votes = kinds[kinds > 0], votes[kinds > 0]
    found = []
    for row, column in np.argwhere(chance > LEAST_CHANCE):
        if chance[row, column] < chance[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3].max():
            continue
        # The plant is made of the cells that point here, and most of them tell its class.
        own = voters[np.hypot(*(their_votes - votes[row, column]).T) < REACH * cell]
        if len(own):
            found.append(
                (int(np.bincount(own).argmax()), *votes[row, column].tolist(), float(chance[row, column]))
            )
    return found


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
    labels, stems = session.run(["label", "stems"], {"image": np.load(frame_file)[None]})
    print("class,x,y,chance")
    for kind, x, y, chance in find_stems(labels[0], stems[0]):
        print(f"{classes[kind]},{x:.1f},{y:.1f},{chance:.2f}")
