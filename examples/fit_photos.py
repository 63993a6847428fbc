"""Fit a recipe to photos. Six small rendered frames stand in for them here."""

from pathlib import Path

from PIL import Image

import agrisim as ag
from agrisim.fit import Known, fit

field = ag.Recipe.preset("handheld").with_values({"camera.image_width": 128, "camera.image_height": 160})
Path("photos").mkdir()
with ag.Renderer() as renderer:
    for index in range(6):
        Image.fromarray(renderer.render(field.scene(0, index)).rgb).save(f"photos/{index}.jpg", quality=95)

result = fit("photos", "my-field", Known(crop="sugar_beet", height=1.0, fov=66), trials=80)
print(*result.notes, sep="\n")
print(Path("my-field/recipe.yaml").read_text())
