"""Muon against PyTorch's own, which takes matrices alone."""

import pytest
import torch

from agrisim.learn.muon import Muon, orthogonalised


@pytest.mark.parametrize("shape", [(8, 24), (64, 448), (160, 40)])
def test_singular_values_come_near_one(shape):
    matrices = (
        torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
        * torch.tensor([1e-6, 1, 1e3])[:, None, None]
    )
    values = torch.linalg.svdvals(orthogonalised(matrices))
    assert values.min() > 0.6 and values.max() < 1.25
    assert not orthogonalised(torch.zeros(1, *shape)).any()


def test_a_convolution_moves_as_its_matrix_does_under_pytorchs_muon():
    random = torch.Generator().manual_seed(0)
    kernel = torch.zeros(16, 8, 3, 3).contiguous(memory_format=torch.channels_last).requires_grad_()
    matrix = torch.zeros(16, 72, requires_grad=True)
    ours = Muon([{"params": [kernel], "lr": 0.01}])
    theirs = torch.optim.Muon([matrix], 0.01, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        matrix.grad = torch.randn(16, 72, generator=random)
        kernel.grad = torch.empty_like(kernel).copy_(matrix.grad.view(kernel.shape))
        ours.step()
        theirs.step()
    assert (kernel.flatten(1) - matrix).norm() < 0.05 * matrix.norm()
