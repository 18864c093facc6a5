"""Skip-gram with negative sampling (Mikolov et al., 2013), which gives a table of symbols its first values."""

import numpy as np
import torch
from torch import Tensor, nn

from ..corpus import Integers

WINDOW = 5
PAIRS = 2048
NEGATIVES = 64
"""Shared by a batch, and weighed as five for each pair."""


def word2vec(sentences: list[Integers], rows: int, width: int, steps: int, random: np.random.Generator) -> Tensor:
    """Each column has a spread of 1 over the text. Row 0 stays zero."""
    text = np.concatenate([np.pad(sentence, (0, WINDOW)) for sentence in sentences])
    places = np.flatnonzero(text)
    noise = np.bincount(text[places], minlength=rows) ** 0.75
    words, contexts = (nn.Parameter(torch.randn(rows, width) * 0.1) for _ in range(2))
    optimizer = torch.optim.Adam([words, contexts], lr=0.02)
    for _ in range(steps):
        centres = places[random.integers(len(places), size=PAIRS)]
        near = text[centres + random.integers(1, WINDOW + 1, PAIRS) * random.choice([-1, 1], PAIRS)]
        own = nn.functional.embedding(torch.from_numpy(text[centres][near != 0]), words)
        seen = (own * nn.functional.embedding(torch.from_numpy(near[near != 0]), contexts)).sum(1)
        drawn = own @ contexts[random.choice(rows, NEGATIVES, p=noise / noise.sum())].T
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.softplus(-seen).mean() + 5 * nn.functional.softplus(drawn).mean())
        optimizer.step()
    sample = words.detach()[text[random.choice(places, 10_000)]]
    table = (words.detach() - sample.mean(0)) / sample.std(0)
    table[0] = 0
    return table
