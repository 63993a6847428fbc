"""Train the built-in model, on rendered frames of every shipped crop. The same command again resumes.

    python scripts/train_builtin.py --work out/builtin

It renders into `--work`, trains there, and writes assets/builtin.safetensors. docs/builtin.md has the method.
"""

import argparse
import functools
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

import agrisim as ag
from agrisim.cli.progress import step_progress
from agrisim.datasets.read.sample import Sample
from agrisim.io.cache import digest
from agrisim.io.threads import map_in_threads
from agrisim.learn import losses
from agrisim.learn.augment import WorkingFrame, crop_example
from agrisim.learn.builtin import WEIGHTS
from agrisim.learn.devices import choose_device, computing_in, keep_freed_memory
from agrisim.learn.inputs import Inputs, resize_label
from agrisim.learn.model import place
from agrisim.learn.networks.convnext import ConvNeXt
from agrisim.learn.networks.unet import UNet, false_colour
from agrisim.learn.stems import PlantMap, stem_loss
from agrisim.learn.step import Descent
from agrisim.learn.storage import Checkpoint, Tensors, save_tensors
from agrisim.recipe.flora import shipped_crops

CROPS = sorted(shipped_crops())
BANDS = {("rgb",): 0.66, ("rgb", "nir"): 0.1, ("nir", "red"): 0.24}  # Shares of the frames.
USES = 12  # Crops from a frame each time that it is decoded.
WINDOW = 64  # Frames in memory.
AVERAGED_STEPS = 500
LATE, LATE_STEM_WEIGHT = 0.625, 3  # Once the classes are learned, stems count for more.


def rendered(work: Path, frames: int) -> list[tuple[int, Sample]]:
    """Each frame with its crop's number."""
    samples = []
    for number, crop in enumerate(CROPS):
        folder, recipe = work / "frames" / crop, ag.Recipe.preset("default").with_crop(crop)
        ag.render_dataset(recipe, folder, frames, seed=number + 1, layers=["rgb", "nir", "label", "plant"])
        samples += [(number, sample) for sample in ag.open_dataset(folder).samples[:frames]]
    return samples


def shrinking(plants: list[dict], rng: np.random.Generator) -> float:
    """Most close-ups are shrunk until a crop plant fits into view: part of one leaf teaches little."""
    sides = [max(plant["box"][2:]) for plant in plants if plant["class"] == "crop"]
    if not sides or rng.random() < 0.2:
        return 1.0
    return float(np.clip(rng.uniform(120, 260) / np.quantile(sides, 0.75), 0.4, 1))


@dataclass(frozen=True)
class Decoded:
    crop: int
    frame: WorkingFrame
    colours: np.ndarray
    plants: PlantMap
    species: np.ndarray
    """By plant id: 0 for none, 1 for a plant that is no shipped crop, then the crops in order."""


class Examples:
    """Crops from a window that slides over the shuffled frames. Batch n depends on n alone."""

    def __init__(self, samples: list[tuple[int, Sample]], config: ag.TrainingConfig) -> None:
        self._samples, self._config = samples, config
        self.decoded = functools.lru_cache(2 * WINDOW)(self._decoded)

    def _decoded(self, position: int) -> Decoded:
        epoch, index = divmod(position, len(self._samples))
        crop, sample = self._samples[np.random.default_rng([1, epoch]).permutation(len(self._samples))[index]]
        rng = np.random.default_rng([2, position])
        bands = list(BANDS)[rng.choice(len(BANDS), p=list(BANDS.values()))]
        frame, meta = sample.load_bands(bands), sample.metadata()
        label, ids, _ = sample.annotation.read(frame.layers[bands[0]].shape[:2], sample.classes, True)
        inputs = Inputs(bands, round(max(label.shape) * shrinking(meta["plants"], rng)))
        image = inputs.prepare(frame, None)
        size = image.pixels.shape[1::-1]
        plants = PlantMap.of_rendered(ag.Frame({"plant": ids.astype(np.uint16)}, meta)).resized(size)
        species = np.zeros(len(plants.stems), np.int64)
        for plant in (plant for plant in meta["plants"] if plant["id"] < len(species)):
            species[plant["id"]] = 2 + CROPS.index(plant["species"]) if plant["species"] in CROPS else 1
        colours = false_colour(inputs.channel_names(image.pixels.shape[2])).numpy()
        working = WorkingFrame.of(image, resize_label(label, size), 3, bands[0] == "rgb", exact=True)
        return Decoded(crop, working, colours, plants, species)

    def batch(self, step: int) -> list[Tensor]:
        """Pictures, labels, stem targets, each cell's species, and the crops' numbers."""
        rng, config, rows = np.random.default_rng([0, step]), self._config, []
        for position in step * config.batch // USES + rng.integers(WINDOW, size=config.batch):
            source = self.decoded(int(position))
            image, label, matrix = crop_example(source.frame, config, rng)
            stems = source.plants.targets(matrix, config.crop)
            species = source.species[source.plants.cell_ids(matrix, config.crop)]
            rows.append((image @ source.colours.T, label, stems, species, source.crop))
        return [torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)]


class PerCrop(nn.Module):
    """A 1×1 convolution, to whose weights each crop adds its own."""

    def __init__(self, shared: nn.Conv2d) -> None:
        super().__init__()
        self.weight = shared.weight
        self.by_crop = nn.Parameter(torch.zeros(len(CROPS), *shared.weight.shape[:2]))
        self.crops = torch.zeros(0, dtype=torch.long)

    def forward(self, x: Tensor) -> Tensor:
        weights = self.weight[..., 0, 0] + self.by_crop[self.crops]
        return (x.permute(0, 2, 3, 1) @ weights.mT[:, None]).permute(0, 3, 1, 2)


class AllCrops(UNet):
    """Only the decoder's first layers know the crop, so the encoder must describe every species."""

    def __init__(self) -> None:
        super().__init__(ConvNeXt(), ("red", "green", "blue"), 3, stems=True)
        self.narrow[0], self.skips["8"] = PerCrop(self.narrow[0]), PerCrop(self.skips["8"])
        self.species = nn.Conv2d(self.encoder.widths[16], 1 + len(CROPS), 1)

    def loss_terms(self, batch: list[Tensor], class_weights: Tensor) -> Tensor:
        images, labels, stems, species, crops = (tensor.to(self.device) for tensor in batch)
        self.narrow[0].crops = self.skips["8"].crops = crops
        x = images.permute(0, 3, 1, 2)
        with computing_in(x.device):
            found = self.encode(x)
            logits, maps = self.decode(x, found, True)
            named = self.species(found[16])
        cover = F.avg_pool2d(losses.one_hot(species, 2 + len(CROPS))[:, 1:], 4)
        naming = -(named.float().log_softmax(1) * cover).sum() / cover.sum().clamp(min=10)
        labelling = losses.cross_entropy_and_dice(logits, losses.one_hot(labels, 3), class_weights)
        return torch.stack([labelling, stem_loss(maps, stems), naming / 5])


def train(samples: list[tuple[int, Sample]], work: Path, steps: int, device: torch.device) -> Tensors:
    """The running average of the weights."""
    config = replace(ag.TrainingConfig().for_frames(len(samples), steps), crop=256, batch=4)
    torch.manual_seed(0)
    net = AllCrops()
    net.encoder.load_pretrained()
    descent = Descent(place(net, device), config, weight_decay=0.02)
    average, done = {name: t.clone() for name, t in net.state_dict().items() if t.is_floating_point()}, 0
    checkpoint = Checkpoint(work / "network", digest([len(samples), steps]))
    if stored := checkpoint.restore(descent.optimisers):
        net.load_state_dict(stored[0]["net"])
        average, done = {name: stored[0]["average"][name].to(device) for name in average}, stored[1]
    current = [net.state_dict()[name] for name in average]
    class_weights = torch.tensor([1.0, 1.5, 1.0], device=device)
    keep_freed_memory()
    recent = torch.zeros(3)
    with step_progress("Training", steps) as progress:
        for batch in map_in_threads(Examples(samples, config).batch, range(done, steps), 4, threads=1):
            terms = net.loss_terms(batch, class_weights)
            (terms @ terms.new_tensor([1, LATE_STEM_WEIGHT if done >= LATE * steps else 1, 1])).backward()
            descent.step(config.rate(done))
            done += 1
            torch._foreach_lerp_(list(average.values()), current, 1 / min(1 + done / 8, AVERAGED_STEPS))
            recent.lerp_(terms.detach().cpu(), 0.01)
            progress(done, recent.sum().item())
            if checkpoint.due or done == steps:
                checkpoint.save({"net": net.state_dict(), "average": average}, descent.optimisers, done)
                print(f"step {done}: labels, stems, species {recent.numpy().round(3)}", flush=True)
    return average


def save(weights: Tensors, steps: int, out: Path) -> None:
    # A batch norm's variance can exceed what 16 bits hold.
    halved = {name: t.cpu() if "running_" in name else t.cpu().half() for name, t in weights.items()}
    key = hashlib.sha256(b"".join(halved[name].numpy().tobytes() for name in sorted(halved))).hexdigest()[:16]
    save_tensors(out, halved, {"key": key, "crops": CROPS, "steps": steps})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path("out/builtin"))
    parser.add_argument("--frames", type=int, default=400, help="of each crop")
    parser.add_argument("--steps", type=int, default=24_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--device")
    options = parser.parse_args()
    frames = rendered(options.work, options.frames)
    save(
        train(frames, options.work, options.steps, choose_device(options.device)), options.steps, options.out
    )
