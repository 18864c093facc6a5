"""Draws each function and its doc sentence together, and away from the others of its batch."""

from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..corpus import Vocabulary
from ..graph import round_to_bytes
from .corpus import Corpus, Pair, Terms
from .network import DIMENSIONS, PARTS, QUERY_TERMS, Network

KNOWN_TERMS = 8000
SHARED_ROWS = 2048
BATCH = 512
NEIGHBOURS = 16
"""A batch is made of runs of functions from one file or folder, which are the hardest to tell apart."""
TEMPERATURE = 0.06
TERM_DROPOUT = 0.1
RENAMED = 0.05
"""The share of a batch's terms that are moved to other rows, as the unknown words of another project would be."""


def start(corpora: list[Corpus], teacher: Path | None) -> Network:
    """A term that only one project uses counts for little."""
    weights: Counter[int] = Counter()
    for corpus in corpora:
        terms = (np.concatenate([pair.query, *(pair.fields[part] for part in PARTS)]) for pair in corpus.pairs)
        counts = Counter(term for each in terms for term in set(each.tolist()))
        weights.update({term: int(10 * count**0.4) for term, count in counts.items()})
    network = Network(Vocabulary(np.sort([term for term, _ in weights.most_common(KNOWN_TERMS)]), SHARED_ROWS))
    if teacher:
        from .teacher import word_vectors

        spellings = sum((corpus.spellings for corpus in corpora), Counter[tuple[int, str]]())
        words = {term: word for (term, word), _ in reversed(spellings.most_common())}
        known = [term for term in network.vocabulary.symbols.tolist() if term in words]
        vectors = torch.from_numpy(word_vectors(teacher, [words[term] for term in known], DIMENSIONS))
        with torch.no_grad():
            network.words.weight[network.vocabulary.rows(np.array(known))] = vectors * DIMENSIONS**0.5 / 2
    return network


def rows_of(network: Network, sequences: list[Terms], width: int) -> Tensor:
    terms = np.zeros((len(sequences), width), np.int64)
    for row, sequence in zip(terms, sequences, strict=True):
        row[: len(sequence)] = sequence[:width]
    return torch.from_numpy(network.vocabulary.rows(terms))


def tensors(network: Network, pairs: list[Pair]) -> tuple[Tensor, Tensor]:
    parts = [rows_of(network, [pair.fields[part] for pair in pairs], width) for part, width in PARTS.items()]
    return rows_of(network, [pair.query for pair in pairs], QUERY_TERMS), torch.cat(parts, 1)


def train(network: Network, pairs: list[Pair], dev: list[list[Pair]], steps: int) -> None:
    queries, functions = tensors(network, pairs)
    others = [parameter for name, parameter in network.named_parameters() if name != "words.weight"]
    optimizer = torch.optim.AdamW([{"params": group} for group in ([*network.words.parameters()], others)], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [2e-2, 3e-3], total_steps=steps, pct_start=0.1)
    for step in range(1, steps + 1):
        starts = torch.randint(len(pairs), (BATCH // NEIGHBOURS, 1))
        batch = torch.unique((starts + torch.arange(NEIGHBOURS)) % len(pairs))
        rows = torch.arange(len(network.vocabulary))
        is_renamed = (torch.rand(len(rows)) < RENAMED) & (rows > 0)
        rows = torch.where(is_renamed, len(rows) - 1 - torch.randint(SHARED_ROWS, rows.shape), rows)
        query, code = (rows[side[batch]] for side in (queries, functions))
        query, code = (side * (torch.rand(side.shape) > TERM_DROPOUT) for side in (query, code))
        logits = network.embed_queries(query) @ network.embed_functions(code).T / TEMPERATURE
        loss = torch.nn.functional.cross_entropy(logits, torch.arange(len(batch)))
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
        if step % max(1, steps // 5) == 0:
            scores = " ".join(f"{reciprocal_rank(network, project):.3f}" for project in dev)
            print(f"step {step}: loss {loss.item():.3f}, dev MRR {scores}", flush=True)
    round_to_bytes(network.words.weight)


@torch.no_grad()
def reciprocal_rank(network: Network, pairs: list[Pair]) -> float:
    queries, functions = tensors(network, pairs[:2000])
    scores = network.embed_queries(queries) @ network.embed_functions(functions).T
    return float((1 / (scores >= scores.diag()[:, None]).sum(1)).mean())
