import copy

import pytest
import torch
import torch.nn.functional as F

from agrisim.datasets.read import IGNORE
from agrisim.learn import losses
from agrisim.learn.config import PRESETS
from agrisim.learn.model import place
from agrisim.learn.networks.bonnet import Bonnet, NonBottleneck


@pytest.mark.parametrize(("channels", "parameters"), [(3, 1_036_228), (4, 1_036_251)])
def test_it_has_bonnets_parameters(channels, parameters):
    net = Bonnet(channels)
    assert sum(p.numel() for p in net.parameters()) == parameters
    assert sum(isinstance(module, NonBottleneck) for module in net.modules()) == 24


@pytest.mark.parametrize("channels", [1, 3, 4, 7, 10])
def test_the_fast_path_equals_the_plain_one(channels):
    torch.manual_seed(channels)
    plain = Bonnet(channels).double()
    for parameter in plain.parameters():
        if parameter.ndim == 1:
            parameter.data += torch.randn_like(parameter) / 4
    fast = place(copy.deepcopy(plain), "cpu")
    x = torch.randn(2, channels, 16, 24).double()
    expected, logits = plain(x), fast.outputs(x, x.dtype)[0]
    torch.testing.assert_close(logits, expected)
    expected.sin().sum().backward()
    logits.sin().sum().backward()
    torch.testing.assert_close([p.grad for p in fast.parameters()], [p.grad for p in plain.parameters()])
    torch.testing.assert_close(fast.state_dict(), plain.state_dict())


def test_the_fast_path_holds_in_bfloat16():
    torch.manual_seed(0)
    net, x = place(Bonnet(3, identity_start=True), "cpu"), torch.randn(2, 3, 32, 32)
    gradients = [
        torch.cat(
            [g.flatten() for g in torch.autograd.grad(run().float().sin().mean(), list(net.parameters()))]
        )
        for run in (lambda: net(x), lambda: net.outputs(x, torch.bfloat16)[0])
    ]
    assert F.cosine_similarity(*gradients, dim=0) > 0.99


@pytest.mark.parametrize("loss", [losses.focal, losses.cross_entropy_and_dice])
def test_ignored_pixels_count_for_nothing(loss):
    torch.manual_seed(0)
    logits, label, weights = (
        torch.randn(2, 3, 8, 8),
        torch.randint(3, (2, 8, 8)).byte(),
        torch.tensor([1.0, 2, 5]),
    )
    expected = loss(logits[..., :4], losses.one_hot(label[..., :4], 3), weights)
    label[..., 4:] = IGNORE
    torch.testing.assert_close(loss(logits, losses.one_hot(label, 3), weights), expected)


def test_the_focal_loss_by_hand():
    p = torch.tensor([0.5, 0.3, 0.2])
    expected = -(1 * 0.25 * p[0].log() + 2 * 0.49 * p[1].log() + 3 * 0.04 * (1 - p[2]).log())
    loss = losses.focal(
        p.log().view(1, 3, 1, 1), losses.one_hot(torch.ones(1, 1, 1).byte(), 3), torch.tensor([1.0, 2, 3])
    )
    torch.testing.assert_close(loss, expected)


def test_the_paper_schedule():
    schedule = PRESETS["paper"].for_frames(734)
    assert (schedule.batch, schedule.steps) == (60, 200 * 13)
    assert [schedule.rate(step) for step in (0, 129, 130)] == pytest.approx([1e-3, 1e-3, 1e-3 / 1.5])
    assert sum(map(schedule.validates_after, range(1, schedule.steps + 1))) == 20
