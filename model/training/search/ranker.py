"""The network that fuses the text ranking with the model's, and its training on the binary's own shortlists."""

import base64
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..graph import Graph
from ..records import answers
from .corpus import Pair

SHORTLIST = 32
SHAPES = {"terms": (SHORTLIST, 16, 14), "names": (SHORTLIST, 6, 5), "whole": (SHORTLIST, 1, 7)}
HIDDEN = 24
BATCH = 64
MOST_QUERIES = 2000

Lists = dict[str, Tensor]
"""The ranker's inputs for many queries, and as `answer` the right function's position in each shortlist."""


class Ranker(nn.Module):
    """Sums what it makes of each term of the query and of the name. It is told no term, only facts about it."""

    def __init__(self) -> None:
        super().__init__()
        # With no bias, padding adds nothing.
        self.query = nn.Linear(SHAPES["terms"][2], HIDDEN, bias=False)
        self.name = nn.Linear(SHAPES["names"][2], HIDDEN, bias=False)
        self.mix = nn.Linear(2 * HIDDEN + SHAPES["whole"][2], 2 * HIDDEN)
        self.output = nn.Linear(2 * HIDDEN, 1, bias=False)

    def forward(self, lists: Lists) -> Tensor:
        terms, names, whole = (lists[name].float() for name in SHAPES)
        sums = [layer(facts).relu().sum(2, keepdim=True) for layer, facts in [(self.query, terms), (self.name, names)]]
        logits: Tensor = self.output(self.mix(torch.cat([*sums, whole], 3)).relu())
        return logits.flatten(1)

    def export(self, folder: Path) -> None:
        graph = Graph()
        terms, names, whole = (graph.input(name, shape) for name, shape in SHAPES.items())
        sums = [
            graph.node("ReduceSum", graph.node("Relu", graph.linear(layer, facts)), graph.integers(1), keepdims=1)
            for layer, facts in [(self.query, terms), (self.name, names)]
        ]
        mixed = graph.linear(self.mix, graph.node("Concat", *sums, whole, axis=2))
        graph.linear(self.output, graph.node("Relu", mixed))
        graph.save(folder / "ranker.onnx", "logits", [SHORTLIST, 1, 1], {})


def shortlists(search: Sequence[str | Path], pairs: list[Pair]) -> Lists:
    """Asks the binary for each pair's sentence. Those whose function misses the shortlist are left out."""
    columns: dict[str, list[Tensor]] = {name: [] for name in [*SHAPES, "answer"]}
    pairs = pairs[:: len(pairs) // MOST_QUERIES + 1]
    questions = ({"query": pair.sentence, "ranker_inputs": True} for pair in pairs)
    for pair, (_, answer) in zip(pairs, answers([*search, "--batch", "--no-comments"], questions), strict=True):
        places = [(path, ordinal) for path, ordinal, _ in answer["results"]]
        if (pair.path, pair.ordinal) in places:
            for name, shape in SHAPES.items():
                values = np.frombuffer(base64.b64decode(answer["inputs"][name]), "<f4").reshape(shape)
                columns[name].append(torch.from_numpy(values.astype(np.float16)))
            columns["answer"].append(torch.tensor(places.index((pair.path, pair.ordinal))))
    return {name: torch.stack(column) for name, column in columns.items()}


def train(ranker: Ranker, projects: list[Lists], steps: int) -> None:
    lists = {name: torch.cat([project[name] for project in projects]) for name in projects[0]}
    optimizer = torch.optim.AdamW(ranker.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=steps + 1, pct_start=0.1)
    for _ in range(steps):
        chosen = torch.randint(len(lists["answer"]), (BATCH,))
        batch = {name: values[chosen] for name, values in lists.items()}
        loss = nn.functional.cross_entropy(ranker(batch), batch["answer"])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()


@torch.no_grad()
def describe(ranker: Ranker, lists: Lists) -> str:
    logits = ranker(lists)
    ranks = (logits >= logits.gather(1, lists["answer"][:, None])).sum(1)
    return f"MRR in {len(ranks)} shortlists from {(1 / (lists['answer'] + 1)).mean():.3f} to {(1 / ranks).mean():.3f}"
