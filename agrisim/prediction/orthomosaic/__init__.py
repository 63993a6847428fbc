"""From an orthomosaic to a mask, plants, stand counts and a spray map.

Importing this needs neither rasterio nor torch, since `fit` asks `is_orthomosaic` of any input.
"""

from agrisim.io.geotiff import is_orthomosaic
from agrisim.io.orthomosaic import bands_of
from agrisim.prediction.orthomosaic.options import MapOptions
from agrisim.prediction.orthomosaic.run import MapResult, predict_orthomosaic
from agrisim.prediction.orthomosaic.tiles import write_tiles

__all__ = ["MapOptions", "MapResult", "bands_of", "is_orthomosaic", "predict_orthomosaic", "write_tiles"]
