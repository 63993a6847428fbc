"""Paint everything in textures/ anew. Run it after changing a shipped species' shapes or a painter."""

import shutil

from agrisim.resources import TEXTURES
from agrisim.scene.textures.shipped import paint_sheets, paint_soil

shutil.rmtree(TEXTURES, ignore_errors=True)
paint_sheets(TEXTURES)
paint_soil(TEXTURES)
