"""Train your own network on frames that are rendered as it asks for them."""

import torch
from torch.utils.data import DataLoader

import agrisim as ag
from agrisim.stream import FieldStream

if __name__ == "__main__":
    recipe = ag.Recipe.preset("default").with_values({"camera.image_width": 128, "camera.image_height": 128})
    network = torch.nn.Conv2d(4, 3, 5, padding=2)
    optimiser = torch.optim.Adam(network.parameters(), 0.05)
    for batch in DataLoader(FieldStream(recipe, frames=16), batch_size=4, num_workers=2):
        scores = network(torch.cat([batch["rgb"], batch["nir"]], dim=1))
        loss = torch.nn.functional.cross_entropy(scores, batch["label"])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        print(f"loss {loss.item():.3f}")
