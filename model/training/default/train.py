"""Contrastive training in two rounds: first how much each trait tells, then the table."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from .lessons import Batch, Lessons, View
from .network import Bags, Network, overlaps

DROPPED_TRAITS = 0.2


def train_salience(network: Network, lessons: Lessons, steps: int) -> None:
    def loss(batch: Batch) -> Tensor:
        bags = network.bags(lessons.examples, batch.views)
        return contrastive_loss(overlaps(bags, network.weights(bags)), batch.groups, temperature=0.04)

    taught = [lessons.contests, lessons.repositories]
    # The families are settled first, so that single traits learn only how they differ from theirs.
    descend(torch.optim.AdamW([network.families], lr=0.05, weight_decay=0), taught, loss, steps // 3)
    both = [{"params": [network.families], "lr": 0.02, "weight_decay": 0}, {"params": [network.own], "lr": 0.03}]
    descend(torch.optim.AdamW(both, weight_decay=0.1), taught, loss, steps - steps // 3)


def train_table(network: Network, lessons: Lessons, steps: int) -> None:
    def loss(batch: Batch) -> Tensor:
        bags = network.bags(lessons.examples, batch.views)
        with torch.no_grad():
            weights = network.weights(bags) * (torch.rand(len(bags.rows)) > DROPPED_TRAITS)
        vectors = network.vectors(bags, weights)
        return contrastive_loss(vectors @ vectors.T, batch.groups, temperature=0.06)

    taught = [lessons.contests, lessons.repositories, lessons.names]
    descend(torch.optim.Adam([network.table], lr=3e-3, fused=True), taught, loss, steps)


def descend(
    optimizer: torch.optim.Optimizer, taught: list[Callable[[], Batch]], loss: Callable[[Batch], Tensor], steps: int
) -> None:
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, 2 * (1 - step / max(1, steps))))
    for _ in range(steps):
        optimizer.zero_grad()
        for lesson in taught:
            torch.autograd.backward(loss(lesson()))
        optimizer.step()
        schedule.step()


def contrastive_loss(scores: Tensor, groups: list[int], temperature: float) -> Tensor:
    """Each pair of one group against all the examples of other groups."""
    is_same = torch.tensor(groups).unsqueeze(1) == torch.tensor(groups)
    logits = scores / temperature
    rivals = logits.masked_fill(is_same, -1e4).logsumexp(1, keepdim=True)
    return nn.functional.softplus(rivals - logits)[is_same & ~torch.eye(len(groups), dtype=torch.bool)].mean()


@torch.no_grad()
def scores_of(network: Network, bags: Bags) -> Tensor:
    """For each two examples, what the binary's second stage gives."""
    weights = network.weights(bags)
    vectors = network.vectors(bags, weights)
    return network.vector_share * vectors @ vectors.T + (1 - network.vector_share) * overlaps(bags, weights)


def dev_map_at_r(network: Network, lessons: Lessons, most: int = 1200) -> float:
    """Mean average precision over the first R answers, where R others solve the query's problem, on unseen problems."""
    dev = [at for at, one in enumerate(lessons.examples) if one.split == "dev"]
    dev = dev[:: -(-len(dev) // most)]
    groups = torch.from_numpy(np.unique([str(lessons.examples[at].problem) for at in dev], return_inverse=True)[1])
    scores = scores_of(network, network.bags(lessons.examples, [(at, View.BODY) for at in dev])).fill_diagonal_(-1)
    others, ranks = (groups.unsqueeze(1) == groups).sum(1) - 1, torch.arange(1, len(dev) + 1)
    hits = (groups[scores.argsort(descending=True)] == groups.unsqueeze(1)) & (ranks <= others.unsqueeze(1))
    return float(100 * ((hits * hits.cumsum(1) / ranks).sum(1) / others).mean())
