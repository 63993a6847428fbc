"""Write YOLO's nano segmenter as ONNX, for benchmarks/robot.py. It runs in an environment of its own.

python yolo_peer.py OUT.onnx WIDTH HEIGHT

The network is built from its description, with random weights: speed does not depend on them.
"""

import os
import sys
from pathlib import Path

out, width, height = Path(sys.argv[1]).resolve(), *map(int, sys.argv[2:])
os.chdir(out.parent)
os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(out.parent)}

from ultralytics import YOLO  # noqa: E402
from ultralytics.nn.tasks import SegmentationModel  # noqa: E402

model = YOLO("yolo11n-seg.yaml")
two_classes = SegmentationModel("yolo11n-seg.yaml", nc=2, verbose=False)
two_classes.args, two_classes.task = model.model.args, model.model.task
model.model = two_classes
Path(model.export(format="onnx", imgsz=(height, width), opset=20, simplify=False, device="cpu")).rename(out)
