"""The job in which a smaller network learns a model's labels on the user's photos."""

from dataclasses import replace

from agrisim.datasets.read import Dataset
from agrisim.errors import AgrisimError
from agrisim.learn.config import BUILTIN, TrainingConfig
from agrisim.learn.job import Job, mix
from agrisim.learn.model import Model
from agrisim.learn.model_labelled import ModelLabelled
from agrisim.learn.networks import UNTRAINED, available_network
from agrisim.learn.networks.convnext import BLOCKS

STUDENT = "slim"


def plan_distillation(
    teacher: Model, photos: Dataset, network: str | None = None, steps: int | None = None, seed: int = 0
) -> Job:
    """With the teacher's bands, scale and classes. From one ConvNeXt to another, the weights carry over."""
    name = (network or STUDENT).strip().casefold()
    if name == BUILTIN:
        raise AgrisimError(f"a student is a network, such as {STUDENT} or bonnet: give another `network=`")
    inherits = name in BLOCKS and teacher.network.removeprefix(UNTRAINED) in BLOCKS
    config = replace(TrainingConfig.preset("quick"), network=name if inherits else available_network(name))
    feeds = mix([ModelLabelled(photos, teacher)])
    return Job(
        feeds, teacher.inputs, config.for_frames(len(photos), steps), seed, init=teacher if inherits else None
    )
