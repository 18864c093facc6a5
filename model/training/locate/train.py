"""Teaches the network to point at a token that the fix touched."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..corpus import Vocabulary
from ..graph import round_to_bytes
from .corpus import OPERATIONS, WIDTH, Example
from .network import Network

KNOWN_SYMBOLS = 7000
TOKENS_IN_A_BATCH = 4096
SYMBOL_DROPOUT = 0.15
LOCAL_FIX_WEIGHT = 3.0


@dataclass
class Batch:
    rows: Tensor
    """[tokens, functions, symbols]"""
    labels: Tensor
    """[tokens, functions, operations]"""
    weights: Tensor


def vocabulary_of(projects: list[list[Example]]) -> Vocabulary:
    """A symbol that only one project has counts for little."""
    symbols, weights = [], []
    for examples in projects:
        own, counts = np.unique(np.concatenate([np.unique(each.symbols) for each in examples[::3]]), return_counts=True)
        symbols.append(own[own != 0])
        weights.append(counts[own != 0] ** 0.4)
    distinct, positions = np.unique(np.concatenate(symbols), return_inverse=True)
    best = np.argsort(-np.bincount(positions, np.concatenate(weights)), kind="stable")[:KNOWN_SYMBOLS]
    return Vocabulary(np.sort(distinct[best]).astype(np.int64), shared_rows=1)


class Examples:
    def __init__(self, examples: list[Example], vocabulary: Vocabulary) -> None:
        self.examples = examples
        self.rows = [np.zeros(example.symbols.shape, np.int16) for example in examples]
        for rows, example in zip(self.rows, examples, strict=True):
            rows[example.symbols != 0] = vocabulary.rows(example.symbols[example.symbols != 0].astype(np.int64))
        self.lengths = np.array([len(rows) for rows in self.rows])

    def batches(self, chosen: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
        """Functions of one length share a batch, so that there is next to no padding."""
        order = chosen[np.argsort(-self.lengths[chosen], kind="stable")]
        while len(order):
            count = min(128, TOKENS_IN_A_BATCH // self.lengths[order[0]])
            yield order[:count]
            order = order[count:]

    def batch(self, chosen: NDArray[np.int64]) -> Batch:
        rows = np.zeros((self.lengths[chosen[0]], len(chosen), WIDTH), np.int16)
        labels = np.zeros((*rows.shape[:2], len(OPERATIONS)), bool)
        for column, at in enumerate(chosen):
            rows[: self.lengths[at], column] = self.rows[at]
            for token, operation in self.examples[at].edits:
                labels[token, column, operation] = True
        examples = (self.examples[at] for at in chosen)
        weights = [LOCAL_FIX_WEIGHT if each.is_local else 1.0 for each in examples]
        return Batch(torch.from_numpy(rows), torch.from_numpy(labels), torch.tensor(weights))


def logits_of(network: Network, rows: Tensor, random: np.random.Generator | None = None) -> Tensor:
    array = rows.numpy()
    kept = array != 0
    if random:
        kept &= random.integers(256, size=array.shape, dtype=np.uint8) >= 256 * SYMBOL_DROPOUT
    logits: Tensor = network(torch.from_numpy(array[kept].astype(np.int64)), torch.from_numpy(kept.sum(2)))
    return logits.float().masked_fill(rows[:, :, :1] == 0, -1e4)


def train(
    network: Network,
    examples: list[Example],
    dev: list[Example],
    injected_shares: list[float],
    bfloat16: bool = False,
    pace: float = 1.0,
) -> None:
    """One epoch for each share, with all the real fixes and that share of the injected bugs. `pace` scales the
    learning rate."""
    random, data, held_out = np.random.default_rng(1), *(Examples(each, network.vocabulary) for each in (examples, dev))
    is_real = np.array([not example.is_injected for example in examples])
    drawn = [np.flatnonzero(is_real | (random.random(len(examples)) < share)) for share in injected_shares]
    epochs = [list(data.batches(random.permutation(chosen))) for chosen in drawn]
    others = [parameter for name, parameter in network.named_parameters() if name != "symbols.weight"]
    optimizer = torch.optim.AdamW(
        [{"params": group} for group in ([*network.symbols.parameters()], others)], weight_decay=0.1, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, [6e-3 * pace, 4e-3 * pace], sum(map(len, epochs)) + 1, pct_start=0.1
    )
    for number, epoch in enumerate(epochs, 1):
        network.train()
        for at in random.permutation(len(epoch)):
            batch = data.batch(epoch[at])
            with torch.autocast("cpu", enabled=bfloat16):
                logits = logits_of(network, batch.rows, random)
            losses = logits.logsumexp((0, 2)) - logits.masked_fill(~batch.labels, -1e4).logsumexp((0, 2))
            optimizer.zero_grad()
            torch.autograd.backward((losses * batch.weights).sum() / 48)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimizer.step()
            schedule.step()
        if number % 2 == 0 or number == len(epochs):
            print(f"epoch {number}: {describe(network, held_out)}", flush=True)
    round_to_bytes(network.symbols.weight)


@torch.no_grad()
def describe(network: Network, data: Examples) -> str:
    network.eval()
    ranks = np.zeros(len(data.examples))
    for chosen in data.batches(np.arange(len(ranks))):
        batch = data.batch(chosen)
        scores = logits_of(network, batch.rows).logsumexp(2)
        ranks[chosen] = (scores >= scores.masked_fill(~batch.labels.any(2), -1e4).amax(0)).sum(0).numpy()
    groups = {
        "real": [not each.is_injected for each in data.examples],
        "one token": [not each.is_injected and each.is_one_token for each in data.examples],
        "no new name": [each.is_local for each in data.examples],
        "slips": [not each.is_injected and each.is_slip for each in data.examples],
        "injected": [each.is_injected for each in data.examples],
    }
    figures = ((name, ranks[np.array(members)]) for name, members in groups.items() if any(members))
    return "; ".join(
        f"{name} ({len(own)}) Recall@1 {(own == 1).mean():.1%}, rank {own.mean():.1f}" for name, own in figures
    )
