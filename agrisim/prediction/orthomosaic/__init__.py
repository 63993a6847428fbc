"""From an orthomosaic to a mask, plants, stand counts and a spray map.

Importing this needs neither rasterio nor torch, since `fit` imports it for any input.
"""

from agrisim.prediction.orthomosaic.options import MapOptions
from agrisim.prediction.orthomosaic.run import MapResult, predict_orthomosaic
from agrisim.prediction.orthomosaic.tiles import write_tiles

__all__ = ["MapOptions", "MapResult", "predict_orthomosaic", "write_tiles"]
