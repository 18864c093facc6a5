#!/usr/bin/env python3
"""F1 of the papers' networks through the binary, on the pairs that `python -m training.papers` held out."""

import json
import tempfile
from pathlib import Path

import data_sets


def main() -> None:
    parser = data_sets.argument_parser(__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="ONNX files, each beside the JSON of its pairs")
    args = parser.parse_args()

    print("| Network and protocol | Precision | Recall | F1 | F1 on unseen problems | Furthest from PyTorch |")
    for model in args.models:
        held_out = json.loads(model.with_suffix(".json").read_text())
        test, unseen = held_out["pairs"]["test"], held_out["pairs"]["unseen"]
        with tempfile.TemporaryDirectory() as scratch:
            used = {at for pair in test + unseen for at in pair[:2]}
            paths = {at: data_sets.write(Path(scratch), str(at), held_out["programs"][at]) for at in used}
            lines = (f"{paths[left]}\t{paths[right]}" for left, right, *_ in test + unseen)
            found = data_sets.answers(args.tool, ["measure", "--model", model.resolve(), "pairs"], lines, Path(scratch))
        gap = max(abs(answer["score"] - pair[3]) for answer, pair in zip(found, test + unseen, strict=True))
        verdicts = [(answer["is_clone"], bool(pair[2])) for answer, pair in zip(found, test + unseen, strict=True)]
        figures = [*quality(verdicts[: len(test)]), quality(verdicts[len(test) :])[2]]
        print(f"| {model.stem} | {' | '.join(f'{figure:.1f}' for figure in figures)} | {gap:.0e} |", flush=True)


def quality(verdicts: list[tuple[bool, bool]]) -> tuple[float, float, float]:
    """Precision, recall and F1, from each pair's verdict and label."""
    right, flagged = verdicts.count((True, True)), sum(verdict for verdict, _ in verdicts)
    clones = sum(label for _, label in verdicts)
    return 100 * right / max(1, flagged), 100 * right / clones, 200 * right / (flagged + clones)


if __name__ == "__main__":
    main()
