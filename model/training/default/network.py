"""The two stages: how much each trait tells, and the table that sums a function's traits to its vector."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .. import export
from ..corpus import Integers, Vocabulary
from .lessons import View
from .sources import Example

FAMILY_SHIFT = 27
FAMILIES = 32


@dataclass
class Bags:
    """The traits of several examples, end to end."""

    symbols: Integers
    rows: Tensor
    repeats: Tensor
    """The logarithm of each trait's count."""
    owners: Tensor
    offsets: Tensor


class Network(nn.Module):
    def __init__(self, examples: list[Example], size: int, shared_rows: int, dimensions: int) -> None:
        super().__init__()
        symbols = [one.traits[:, 0].astype(np.int64) for one in examples]
        self.vocabulary = Vocabulary.of(symbols, size, shared_rows)
        holders = np.bincount(self.vocabulary.rows(np.concatenate(symbols)), minlength=len(self.vocabulary))
        holders[len(self.vocabulary.symbols) + 1 :] = max(1, holders[1 : len(self.vocabulary.symbols) + 1].min() // 4)
        rarity = np.log(np.log(2 + len(examples) / holders.clip(min=1)))
        self.rarity = nn.Buffer(torch.tensor(rarity - rarity.mean(), dtype=torch.float32))
        # For each family: its weight, what rarity adds, what being unknown adds, and what repeats add.
        self.families = nn.Parameter(torch.tensor([[0.0, 1.0, 0.0, -1.0]]).repeat(FAMILIES, 1))
        self.own = nn.Parameter(torch.zeros(len(self.vocabulary)))
        # Random rows keep the cosines of the traits themselves, so training starts from there.
        self.table = nn.Parameter(torch.randn(len(self.vocabulary), dimensions) / dimensions**0.5)
        self.vector_share = 0.4

    def bags(self, examples: list[Example], views: list[tuple[int, View]]) -> Bags:
        parts = [view_of(examples[at], view) for at, view in views]
        traits, sizes = np.concatenate(parts).astype(np.int64), torch.tensor([len(part) for part in parts])
        rows, repeats = torch.from_numpy(self.vocabulary.rows(traits[:, 0])), torch.from_numpy(traits[:, 1]).log()
        return Bags(traits[:, 0], rows, repeats, torch.repeat_interleave(sizes), sizes.cumsum(0) - sizes)

    def salience(self, symbols: Integers, rows: Tensor) -> Tensor:
        weight, rarity, unknown, _ = self.families.index_select(0, torch.from_numpy(symbols >> FAMILY_SHIFT)).unbind(1)
        is_known = rows <= len(self.vocabulary.symbols)
        own = torch.where(is_known, self.own.index_select(0, rows), unknown)
        return (weight + rarity * self.rarity[rows] + own).exp()

    def weights(self, bags: Bags) -> Tensor:
        """Each example's have length 1."""
        repeats = self.families[:, 3].exp().index_select(0, torch.from_numpy(bags.symbols >> FAMILY_SHIFT))
        weights = self.salience(bags.symbols, bags.rows) * (1 + repeats * bags.repeats)
        squares = torch.zeros(len(bags.offsets)).index_add(0, bags.owners, weights**2)
        return weights * squares.rsqrt().index_select(0, bags.owners)

    def vectors(self, bags: Bags, weights: Tensor) -> Tensor:
        sums = nn.functional.embedding_bag(bags.rows, self.table, bags.offsets, mode="sum", per_sample_weights=weights)
        return nn.functional.normalize(sums, dim=1)

    @torch.no_grad()
    def export(self, path: Path) -> None:
        known = len(self.vocabulary.symbols)
        symbols = np.concatenate([self.vocabulary.symbols, np.arange(FAMILIES) << FAMILY_SHIFT])
        salience = self.salience(symbols, torch.arange(1, len(symbols) + 1).clamp(max=known + 1))
        levels = (salience / salience.median() * 100).round().clamp(max=65_535).int().tolist()
        inputs = {"traits": torch.ones(2, 3, dtype=torch.int32), "trait_weights": torch.ones(2, 3)}
        axes = {name: ["functions", "traits"] for name in inputs} | {"vector": ["functions"]}
        manifest = {
            "inputs": list(inputs),
            "dimensions": self.table.shape[1],
            "vocabulary": self.vocabulary.manifest(),
            "salience": {
                "known": levels[:known],
                "unknown": levels[known:],
                "repeats": [round(value, 4) for value in self.families[:, 3].exp().tolist()],
                "vector_share": self.vector_share,
            },
        }
        export.save(export.trace(Shipped(self.table), inputs, axes), manifest, path)


class Shipped(nn.Module):
    """The table in bytes. Only the rows that are read become floats, so it takes no time to load."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        largest = float(np.quantile(table.abs().numpy(), 0.9999))
        self.table = nn.Buffer((table / largest * 127).round().clamp(-127, 127).to(torch.int8))

    def forward(self, traits: Tensor, weights: Tensor) -> Tensor:
        return (weights.unsqueeze(1) @ nn.functional.embedding(traits, self.table).float()).flatten(1)


def view_of(example: Example, view: View) -> np.typing.NDArray[np.uint32]:
    if view == View.BODY:
        return example.traits
    if view == View.NAME:
        return example.name_traits
    both = np.concatenate([example.traits, example.name_traits])
    symbols, positions = np.unique(both[:, 0], return_inverse=True)
    return np.stack([symbols, np.bincount(positions, both[:, 1])], axis=1).astype(np.uint32)


def overlaps(bags: Bags, weights: Tensor) -> Tensor:
    """For each two examples, the sum over the traits that both have. The diagonal means nothing."""
    _, columns, holders = np.unique(bags.symbols, return_inverse=True, return_counts=True)
    shared = torch.from_numpy(np.flatnonzero(holders[columns] > 1))
    columns = (np.cumsum(holders > 1) - 1)[columns]
    places = (bags.owners[shared], torch.from_numpy(columns)[shared])
    matrix = torch.zeros(len(bags.offsets), int((holders > 1).sum())).index_put(places, weights[shared])
    return matrix @ matrix.T
