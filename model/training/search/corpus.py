"""Functions and their doc sentences, read through `clonegate search --write-examples`."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..mining import Repository
from ..records import answers
from .sentences import first_sentence

FEATURES_VERSION = 1
FIELDS = ["name", "scope", "returns", "parameters", "body", "slice"]
MOST_FILES = 1200

Terms = NDArray[np.uint32]


@dataclass
class Pair:
    sentence: str
    query: Terms
    fields: dict[str, Terms]
    path: str
    ordinal: int
    """The function's position in its file."""


@dataclass
class Corpus:
    pairs: list[Pair]
    """In the order of their files. No two have the same sentence."""
    spellings: Counter[tuple[int, str]]
    """How often each term stands for each word."""


def read(tool: Path, repository: Path) -> Corpus:
    """Reads the files that have the most comments for their size."""
    command = [str(tool), "search", "--write-examples"]
    with Repository(repository) as source:
        files = sorted(source.sources(), key=lambda file: -file.text.count("*/") / (len(file.text) + 4000))
    records = [{"lang": f.language, "code": f.text, "path": f.path} for f in files[:MOST_FILES]]
    documented = {}
    for record, answer in answers(command, sorted(records, key=lambda record: record["path"])):
        if answer["version"] != FEATURES_VERSION:
            raise ValueError(f"{tool} writes features of version {answer['version']}, not {FEATURES_VERSION}")
        for function in answer["functions"]:
            sentence = first_sentence(function["comment"] or "", function["function"])
            if sentence and sentence not in documented:
                fields = {field: np.array(function[field], np.uint32) for field in FIELDS}
                documented[sentence] = (fields, record["path"], function["ordinal"])

    corpus = Corpus([], Counter())
    for record, answer in answers(command, ({"sentence": sentence} for sentence in documented)):
        if answer["terms"]:
            sentence = record["sentence"]
            corpus.pairs.append(Pair(sentence, np.array(answer["terms"], np.uint32), *documented[sentence]))
            corpus.spellings.update(zip(answer["terms"], answer["words"], strict=True))
    return corpus
