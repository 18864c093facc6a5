"""One training loop for all three networks. A batch's programs are encoded once, and all their known pairs count."""

import copy
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..corpus import Integers, Vocabulary
from .cgsmn import Cgsmn
from .fcdetector import FcDetector
from .network import Network
from .protocol import UNKNOWN, Protocol
from .tcccd import Tcccd
from .word2vec import word2vec

NETWORKS: dict[str, Callable[[Vocabulary], Network]] = {
    "tcccd": Tcccd,
    "tcccd-transformer": partial(Tcccd, branches="transformer"),
    "tcccd-convolution": partial(Tcccd, branches="convolution"),
    "fcdetector": FcDetector,
    "fcdetector-frozen": partial(FcDetector, frozen=True),
    "ecfg-cgsmn": Cgsmn,
    "cfg-cgsmn": partial(Cgsmn, graph="cfg"),
    "pdg-cgsmn": partial(Cgsmn, graph="pdg"),
}
WORD2VEC_STEPS = 600
CHECKS = 4


def initial(name: str, protocol: Protocol, steps: int, random: np.random.Generator) -> Network:
    programs = [protocol.programs[at] for at in protocol.seen]
    sentences = [program.symbols for program in programs]
    if name.startswith("fcdetector"):
        sentences += [program.flow_labels.ravel() for program in programs]
    vocabulary = Vocabulary.of(sentences, size=8192, shared_rows=512)
    network = NETWORKS[name](vocabulary)
    rows = [vocabulary.rows(sentence) for sentence in sentences]
    table = word2vec(rows, len(vocabulary), network.symbols.embedding_dim, min(steps, WORD2VEC_STEPS), random)
    network.symbols.weight.data = table / 2
    return network


def train(network: Network, protocol: Protocol, steps: int, random: np.random.Generator) -> float:
    """Keeps the weights that do best on the dev pairs, and returns the threshold that does."""
    optimizer = network.optimizer([weight for weight in network.parameters() if weight.requires_grad])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, network.learning_rate, total_steps=steps, pct_start=0.15)
    best = (-1.0, 0.5, network.state_dict())
    for step in range(1, steps + 1):
        chosen, first, second = batch(protocol, random)
        vectors = network.train().embed(protocol.programs, chosen)
        left, right = (nn.functional.embedding(torch.from_numpy(side), vectors) for side in [first, second])
        labels = torch.from_numpy(protocol.labels[chosen[first], chosen[second]]).float()
        loss = focal_loss(network.read_pair(left, right), labels, network.focus)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % max(1, steps // CHECKS) == 0 and 2 * step >= steps:
            dev = protocol.pairs["dev"]
            found = scores(network, protocol, dev)
            score, _, threshold = max((f1(found >= at, dev), -abs(at - 0.5), at) for at in np.arange(1, 20) / 20)
            print(f"step {step}: loss {loss.item():.4f}, dev F1 {score:.1f} at {threshold:.2f}", flush=True)
            if score > best[0]:
                best = (score, float(threshold), copy.deepcopy(network.state_dict()))
    network.load_state_dict(best[2])
    return best[1]


def batch(protocol: Protocol, random: np.random.Generator) -> tuple[Integers, Integers, Integers]:
    """Some programs, and the pairs among them to learn from. Each program comes with one that it has a label with."""
    leaders = random.choice(protocol.seen, protocol.batch // 2, replace=False)
    usable = protocol.labels[leaders][:, protocol.seen] != UNKNOWN
    chosen = np.unique([*leaders, *(random.choice(protocol.seen[row]) for row in usable)])
    labels = protocol.labels[np.ix_(chosen, chosen)]
    np.fill_diagonal(labels, UNKNOWN)
    clones, others = np.argwhere(labels == 1), np.argwhere(labels == 0)
    if protocol.is_balanced:
        others = random.permutation(others)[: len(clones)]
    first, second = np.concatenate([clones, others]).T
    return chosen, first, second


def focal_loss(logits: Tensor, labels: Tensor, gamma: float) -> Tensor:
    entropy = nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return ((1 - torch.exp(-entropy)) ** gamma * entropy).mean()


@torch.no_grad()
def scores(network: Network, protocol: Protocol, pairs: Integers) -> np.typing.NDArray[np.float32]:
    chosen, positions = np.unique(pairs[:, :2], return_inverse=True)
    parts = np.array_split(chosen, -(-len(chosen) // 512))
    vectors = torch.cat([network.eval().embed(protocol.programs, part) for part in parts])
    return network.score(vectors[positions[:, 0]], vectors[positions[:, 1]]).numpy()


def f1(found: np.typing.NDArray[np.bool_], pairs: Integers) -> float:
    return float(200 * (found & (pairs[:, 2] == 1)).sum() / max(1, found.sum() + pairs[:, 2].sum()))


def write_held_out(network: Network, protocol: Protocol, threshold: float, path: Path) -> None:
    """The test pairs with PyTorch's scores, for bench/papers.py to put through the binary."""
    splits = {}
    for split in ["test", "unseen"]:
        pairs = protocol.pairs[split]
        found = scores(network, protocol, pairs)
        print(f"{split} F1 in PyTorch: {f1(found >= threshold, pairs):.1f}", flush=True)
        splits[split] = [[*pair, score] for pair, score in zip(pairs.tolist(), found.tolist(), strict=True)]
    programs = [{"lang": record["lang"], "code": record["code"]} for record in protocol.records]
    path.write_text(json.dumps({"programs": programs, "pairs": splits}))
