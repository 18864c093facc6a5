"""Word vectors to start from, out of a BERT-like sentence encoder."""

from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray


def word_vectors(teacher: Path, words: list[str], dimensions: int) -> NDArray[np.float32]:
    """`teacher` holds `vocab.txt` and `onnx/model.onnx`. Each word is read alone, and its vector has length 1."""
    pieces = {piece: row for row, piece in enumerate((teacher / "vocab.txt").read_text().split("\n"))}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(teacher / "onnx/model.onnx", options)
    spelled = [[pieces["[CLS]"], *word_pieces(word, pieces), pieces["[SEP]"]] for word in words]
    found: dict[int, NDArray[np.float32]] = {}
    for length in set(map(len, spelled)):
        alike = [at for at, rows in enumerate(spelled) if len(rows) == length]
        ids = np.array([spelled[at] for at in alike])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        found.update(zip(alike, session.run(None, inputs)[0].mean(1), strict=True))
    vectors = np.array([found[at] for at in range(len(words))])
    vectors -= vectors.mean(0)
    left, strengths, _ = np.linalg.svd(vectors, full_matrices=False)
    reduced = left[:, :dimensions] * np.sqrt(strengths[:dimensions])
    return np.asarray(reduced / np.linalg.norm(reduced, axis=1, keepdims=True), np.float32)


def word_pieces(word: str, pieces: dict[str, int], mark: str = "") -> list[int]:
    for end in range(len(word), 0, -1):
        if mark + word[:end] in pieces:
            return [pieces[mark + word[:end]], *word_pieces(word[end:], pieces, "##")]
    return [pieces["[UNK]"]] if word else []
