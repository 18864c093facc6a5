"""Contrastive training, and the retrieval score that picks the weights to keep."""

import copy
from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from .corpus import Program
from .network import Network

PAIRS = 256
TEMPERATURE = 0.1
LONGEST = 128
"""Longer programs are scored, but make a training step slow."""


def train(network: Network, programs: list[Program], dev: list[Program], steps: int, seed: int) -> None:
    """Draws a program towards an edited copy of itself, or towards another solution of its problem."""
    random = np.random.default_rng(seed)
    programs = [program for program in programs if 3 <= program.statements <= LONGEST]
    groups: dict[str | None, list[Program]] = defaultdict(list)
    for program in programs:
        groups[program.group].append(program)
    ungrouped = groups.pop(None, [])
    problems = list(groups.values())

    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=steps, pct_start=0.1)
    best, best_weights = -1.0, network.state_dict()
    for step in range(1, steps + 1):
        # One pair for each problem, so that every other pair in the batch is a true negative.
        pairs = [[members[at] for at in random.integers(len(members), size=2)] for members in problems]
        singles = random.permutation(len(ungrouped))[: max(0, PAIRS - len(pairs))]
        pairs += [[ungrouped[at]] * 2 for at in singles]
        vectors = network.embed([edited(program, random) for pair in pairs for program in pair])
        loss = contrastive_loss(vectors[0::2], vectors[1::2])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        if step % max(1, steps // 10) == 0:
            score = map_at_r(network, dev)
            print(f"step {step}: loss {loss.item():.3f}, dev MAP@R {score:.1f}", flush=True)
            if score > best:
                best, best_weights = score, copy.deepcopy(network.state_dict())
    network.load_state_dict(best_weights)


def edited(program: Program, random: np.random.Generator) -> Program:
    """Blanks some statements and renames some words throughout, as the author of a copy might."""
    kept = (random.random(program.statements) > random.uniform(0, 0.3))[program.owners]
    words, positions = np.unique(program.words, return_inverse=True)
    renamed = (random.random(len(words)) < random.uniform(0, 0.4)) & (words != 0)
    words = np.where(renamed, random.integers(1, 2**32, len(words)), words)
    return replace(program, shapes=program.shapes * kept, words=words[positions] * kept)


def contrastive_loss(left: Tensor, right: Tensor) -> Tensor:
    logits = left @ right.T / TEMPERATURE
    targets = torch.arange(len(left))
    return (
        torch.nn.functional.cross_entropy(logits, targets) + torch.nn.functional.cross_entropy(logits.T, targets)
    ) / 2


@torch.no_grad()
def map_at_r(network: Network, programs: list[Program]) -> float:
    """Mean average precision over the first R results, where R programs share the query's group."""
    vectors = network.embed(programs)
    groups = torch.from_numpy(np.unique([str(program.group) for program in programs], return_inverse=True)[1])
    total = 0.0
    for group in range(int(groups.max()) + 1):
        queries = (groups == group).nonzero().ravel()
        scores = vectors[queries] @ vectors.T
        scores[torch.arange(len(queries)), queries] = -2
        hits = groups[scores.topk(len(queries) - 1).indices] == group
        total += (hits * hits.cumsum(1) / torch.arange(1, len(queries))).mean(1).sum().item()
    return 100 * total / len(programs)
