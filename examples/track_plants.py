"""Drive along a row and follow each beet from frame to frame by its id."""

from collections import defaultdict

import agrisim as ag

recipe = ag.Recipe.preset("bonn").with_values({"survey.frames": 5, "survey.overlap": 0.7})
tracks = defaultdict(list)
with ag.Renderer() as renderer:
    for index in range(5):
        for plant in renderer.render(recipe.scene(seed=0, index=index), ["plant"]).meta["plants"]:
            if plant["class"] == "crop":
                tracks[plant["id"]].append(round(plant["stem"]["pixel"][1]))

for number, rows in tracks.items():
    print(f"beet {number}: stem at image rows {rows}")
