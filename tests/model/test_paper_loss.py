"""The fast form of Eq. 10 against the literal one."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from dualsvdae.model.training import Trainer
from tests.graphs import begin, communities
from tests.oracle import Oracle


def loss_and_gradient(network, loss):
    gradients = torch.autograd.grad(loss, list(network.parameters()))
    return loss.item(), [gradient.double() for gradient in gradients]


@pytest.fixture(params=[(True, 0.2, 0.9, 0.2), (False, 0.4, 0.6, 0.7)], ids=["sparse", "dense"])
def midway(request):
    """A few steps in, so that the radii are not zero and the hinges bite."""
    words, mu_a, mu_s, beta = request.param
    graph, normal = communities(words=words), np.arange(0, 300, 3)
    preset, network, batches = begin(
        graph, "paper", normal, mu_a=mu_a, mu_s=mu_s, beta=beta, learning_rate=0.02
    )
    trainer = Trainer(network)
    for _ in range(8):
        trainer.step(next(batches))
    return network, batches, loss_and_gradient(network, Oracle(graph, preset.matrix, normal).loss(network)[0])


def test_with_every_column_loss_and_gradients_equal_the_oracles(midway):
    network, batches, (wanted, wanted_gradients) = midway
    batch = next(batches)
    batch = replace(batch, pairs=replace(batch.pairs, columns=torch.arange(300)))
    loss, gradients = loss_and_gradient(network, network(batch)[0])
    assert loss == pytest.approx(wanted, rel=1e-5)
    for found, expected in zip(gradients, wanted_gradients, strict=True):
        assert expected.norm() > 0
        assert (found - expected).norm() < 1e-3 * expected.norm()


def test_sampled_columns_agree_in_expectation(midway):
    network, batches, (wanted, wanted_gradients) = midway
    draws = [loss_and_gradient(network, network(next(batches))[0]) for _ in range(200)]
    losses = np.array([loss for loss, _ in draws])
    assert abs(losses.mean() - wanted) < 4 * losses.std() / 200**0.5 + 1e-6
    errors = torch.stack([gradients[0] - wanted_gradients[0] for _, gradients in draws])
    assert errors.mean(dim=0).norm() < 0.25 * errors.flatten(1).norm(dim=1).mean()  # unbiased: about 0.07


def test_centres_are_the_mean_of_the_first_pass_and_radii_start_at_zero():
    preset, network, _ = begin(communities(), "paper")
    z = preset.embedder(network)(np.arange(300))
    for sphere, side in zip((network.structure_sphere, network.attribute_sphere), z, strict=True):
        torch.testing.assert_close(sphere.centre, side.mean(dim=0))
        assert sphere.radius == 0


def test_a_step_is_torchs_adamw():
    (_, ours, batches), (_, theirs, _) = (begin(communities(), "paper") for _ in range(2))
    trainer, optimiser = Trainer(ours), torch.optim.AdamW(theirs.parameters(), lr=0.002, weight_decay=5e-4)
    for _ in range(3):
        trainer.step(batch := next(batches))
        optimiser.zero_grad()
        loss, squared = theirs(batch)
        loss.backward()
        optimiser.step()
        theirs.update_radii(squared)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-5, rtol=1e-3)


def test_many_training_nodes_take_turns(monkeypatch):
    monkeypatch.setattr("dualsvdae.model.paper.BATCH", 40)
    _, _, batches = begin(communities(), "paper", range(100))
    first, second, third, again = (next(batches).rows.tolist() for _ in range(4))
    assert sorted(first + second + third) == list(range(100))
    assert again == first
    assert len(first) <= 40
