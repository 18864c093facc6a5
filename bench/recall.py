#!/usr/bin/env python3
"""The gate's recall on BigCloneBench pairs: one function is in the base, and a change adds the other."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

import onnx

import data_sets
from data_sets import Record

TYPES = ["T1", "T2", "VST3", "ST3", "MT3", "WT3/T4", "negatives"]
MIN_TOKENS = 50
MIN_LINES = 6
EDGE_FAMILIES = {21, 22}
"""`ControlEdge` and `DataEdge` of src/model/traits."""
FAMILY_SHIFT = 27


def main() -> None:
    parser = data_sets.argument_parser(__doc__)
    parser.add_argument("data_set", type=Path, help="the folder of bcb-typed-sample")
    parser.add_argument("--model", type=Path, default=Path(__file__).parents[1] / "model/clonegate.onnx")
    parser.add_argument(
        "--without", nargs="*", choices=["nothing", "edges", "model"], default=["nothing", "edges", "model"]
    )
    parser.add_argument("--every", type=int, default=1, help="take only every so manyth pair")
    args = parser.parse_args()

    functions = data_sets.records(args.data_set)
    outlines = data_sets.outlines(args.tool, functions)
    large = {one["id"]: one["code"] for one, found in zip(functions, outlines, strict=True) if is_large(one, found)}
    pairs = [pair for pair in data_sets.records(args.data_set, "pairs") if pair["a"] in large and pair["b"] in large]
    kinds = [pair["type"] if pair["label"] else "negatives" for pair in pairs][:: args.every]
    texts = [(large[pair["a"]], large[pair["b"]]) for pair in pairs][:: args.every]
    print(f"| Without | {' | '.join(f'{kind} ({kinds.count(kind)})' for kind in TYPES)} |")

    with tempfile.TemporaryDirectory() as folder:
        repo, distinct = Path(folder, "repo"), list(dict.fromkeys(texts))
        build(repo, distinct)
        for without in args.without:
            model = Path(folder, f"{without}.onnx")
            ablate(args.model, without, model)
            levels = {pair: flagged(args.tool, repo, model, at) for at, pair in enumerate(distinct)}
            for title, counted in {
                without: ["note", "warning", "error"],
                f"{without}, no notes": ["warning", "error"],
            }.items():
                hits = [any(level in counted for level in levels[pair]) for pair in texts]
                shares = [mean(hit for hit, own in zip(hits, kinds, strict=True) if own == kind) for kind in TYPES]
                print(f"| {title} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |", flush=True)


def is_large(function: Record, outline: list[Record]) -> bool:
    """What the binary cannot read counts against it."""
    tokens = outline[0]["tokens"] if outline else len(re.findall(r"\w+|\S", function["code"]))
    return tokens >= MIN_TOKENS and len(function["code"].strip().splitlines()) >= MIN_LINES


def build(repo: Path, pairs: list[tuple[str, str]]) -> None:
    """Each pair is a branch of two commits."""
    stream = b""
    for number, pair in enumerate(pairs):
        for name, code in zip("AB", pair, strict=True):
            source = f"class {name} {{\n{code}\n}}\n".encode(errors="replace")
            stream += (
                f"commit refs/heads/p{number}\ncommitter bench <bench@example.invalid> 0 +0000\ndata 3\nAdd\n".encode()
            )
            stream += f"M 644 inline {name}.java\ndata {len(source)}\n".encode() + source + b"\n"
    subprocess.run(["git", "init", "--quiet", "--bare", repo], check=True)
    subprocess.run(["git", "-C", repo, "fast-import", "--quiet"], input=stream, check=True)


def ablate(original: Path, without: str, path: Path) -> None:
    """A trait whose salience is 0 is dropped. With none left, the model finds nothing like anything."""
    model = onnx.load(original)
    manifest = json.loads(model.metadata_props[0].value)
    salience = manifest["salience"]
    dropped = {"nothing": set(), "edges": EDGE_FAMILIES, "model": set(range(len(salience["unknown"])))}[without]
    known = zip(manifest["vocabulary"]["symbols"], salience["known"], strict=True)
    salience["known"] = [0 if symbol >> FAMILY_SHIFT in dropped else weight for symbol, weight in known]
    salience["unknown"] = [0 if family in dropped else weight for family, weight in enumerate(salience["unknown"])]
    onnx.helper.set_model_props(model, {"clonegate": json.dumps(manifest)})
    onnx.save(model, path)


def flagged(tool: Path, repo: Path, model: Path, number: int) -> list[str]:
    """The levels of the duplicates that lead to the other function."""
    words = ["check", "--repo", str(repo), "--base", f"p{number}^", "--head", f"p{number}", "--format", "json"]
    with tempfile.TemporaryDirectory() as cache:
        command = [str(tool), *words, "--model", str(model), "--cache-dir", cache]
        run = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | {"RAYON_NUM_THREADS": "1"})
    found = [finding for finding in json.loads(run.stdout)["findings"] if finding["rule"] == "duplicate"]
    return [finding["level"] for finding in found if any(place["path"] == "A.java" for place in finding["related"])]


if __name__ == "__main__":
    main()
