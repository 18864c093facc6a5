#!/usr/bin/env python3
"""Ranks the wrong tokens of real bugs with `clonegate locate`, beside the paper's two baselines.

A bug's rank is that of the first token that its fix touched.
"""

import argparse
import json
import lzma
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from sklearn.ensemble import RandomForestClassifier  # type: ignore[import-not-found, import-untyped, unused-ignore]

from scratch import clone_of
from timing import print_header, print_row

sys.path.append(str(Path(__file__).parents[1] / "model"))
from training.locate.corpus import as_file, is_one_token
from training.locate.injection import Token
from training.records import Json, answers

DATA_SETS = ["defects4j", "codeflaws", "bugs2fix-small", "bugs2fix-medium"]
KEPT_FOR_ACCEPTANCE = "JacksonDatabind"
FOREST_FIXES = 4000
COLUMNS = "Bugs", "Ranking", "Count", "Recall@1", "Recall@5", "Mean first rank"


@dataclass
class Bug:
    tokens: list[Token]
    wrong: set[int]
    is_one_token: bool
    ranking: list[int]
    """That of `locate`."""


Ranking = Callable[[list[Bug]], list[list[int]]]
"""For each bug, the positions of its tokens, the likeliest first."""


def read(args: argparse.Namespace, folder: Path, sample: int | None = None) -> tuple[list[Bug], int]:
    """Also counts the pairs that have no label, most often since no token of the function changed."""
    pairs = [json.loads(line) for line in lzma.decompress((folder / "pairs.jsonl.xz").read_bytes()).splitlines()]
    pairs = [pair for pair in pairs if not pair.get("id", "").startswith(KEPT_FOR_ACCEPTANCE)]
    pairs = random.Random(1).sample(pairs, min(sample, len(pairs))) if sample else pairs
    sides = ["buggy", "fixed"]
    records = ({"lang": p["lang"], **{s: as_file(p["lang"], p[s].replace("\r", "")) for s in sides}} for p in pairs)
    examples = answers([*locate(args), "--batch"], records)
    bugs = [bug_of(answer) for _, answer in examples if answer and answer["edits"]]
    return bugs, len(pairs) - len(bugs)


def bug_of(answer: Json) -> Bug:
    tokens, wrong = [Token(*token) for token in answer["tokens"]], {at for at, _ in answer["edits"]}
    return Bug(tokens, wrong, is_one_token(answer), answer["ranking"])


def locate(args: argparse.Namespace) -> list[str | Path]:
    return [args.tool, "locate", *(["--model", args.model] if args.model else [])]


def suspects(args: argparse.Namespace, language: str, code: bytes, line: int) -> list[Json]:
    with tempfile.NamedTemporaryFile(suffix=f".{language}") as file:
        file.write(code)
        file.flush()
        command = [*locate(args), f"{file.name}:{line}", "--top", "1000000", "--format", "json"]
        found: list[Json] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["suspects"]
    return found


def by_kind(fixes: list[Bug]) -> Ranking:
    """The kinds of token that are most often wrong come first, and tokens of one kind in their order."""
    counts = Counter(bug.tokens[at].kind for bug in fixes for at in bug.wrong)
    return lambda bugs: [sorted(range(len(b.tokens)), key=lambda at: -counts[b.tokens[at].kind]) for b in bugs]


def by_forest(fixes: list[Bug]) -> Ranking:
    """A random forest with scikit-learn's defaults, on position, statement kind, length and count of sub-tokens."""
    kinds: dict[str | None, int] = defaultdict(lambda: len(kinds))

    def features(bugs: list[Bug]) -> list[list[int]]:
        tokens = (numbered for bug in bugs for numbered in enumerate(bug.tokens))
        return [[at, kinds[token.statement_kind], len(token.text), sub_tokens(token.text)] for at, token in tokens]

    short = [bug for bug in fixes if len(bug.tokens) <= 256]
    forest = RandomForestClassifier(random_state=1)
    forest.fit(features(short), [at in bug.wrong for bug in short for at in range(len(bug.tokens))])

    def order(bugs: list[Bug]) -> list[list[int]]:
        chances = iter(forest.predict_proba(features(bugs))[:, 1])
        scored = ([(-next(chances), at) for at in range(len(bug.tokens))] for bug in bugs)
        return [[at for _, at in sorted(scores)] for scores in scored]

    return order


def sub_tokens(text: str) -> int:
    return 1 + sum(b == "_" or (a.islower() and b.isupper()) for a, b in zip(text, text[1:], strict=False))


def report(bugs: str, ranking: str, ranks: list[int]) -> None:
    recalls = (f"{mean(rank <= most for rank in ranks):.1%}" for most in (1, 5))
    print_row(bugs, ranking, len(ranks), *recalls, f"{mean(ranks):.1f}")


def measure(name: str, bugs: list[Bug], rankings: dict[str, Ranking]) -> None:
    """Given the statement, the other tokens are passed over, as `--statement` does."""
    rows = defaultdict(list)
    for ranking, rank in rankings.items():
        for bug, order in zip(bugs, rank(bugs), strict=True):
            statement = bug.tokens[min(bug.wrong)].statement
            inside = [at for at in order if bug.tokens[at].statement == statement]
            whole, given = (1 + [at in bug.wrong for at in each].index(True) for each in (order, inside))
            rows[name, ranking].append(whole)
            if bug.is_one_token:
                rows[f"{name}, one token", ranking].append(whole)
                rows[f"{name}, one token, statement given", ranking].append(given)
    for (group, ranking), ranks in sorted(rows.items(), key=lambda row: row[0][0]):
        report(group, ranking, ranks)


def slips(args: argparse.Namespace) -> Iterator[tuple[Json, Path, list[tuple[int, str]]]]:
    """Each case, its clone, and the line and text of its function's suspects, the likeliest first."""
    for case in map(json.loads, (Path(__file__).parent / "acceptance/cases/paste-slip.jsonl").read_text().splitlines()):
        clone, wanted = clone_of(args.clones, case["repo"]), case["expect"]
        show = ["git", "-C", str(clone), "show", f"{case['commit']}:{wanted['path']}"]
        code = subprocess.run(show, stdout=subprocess.PIPE, check=True).stdout
        yield (
            case,
            clone,
            [(each["line"], each["token"]) for each in suspects(args, case["lang"], code, wanted["line"])],
        )


def measure_slips(args: argparse.Namespace) -> None:
    wanted = (((case["expect"]["line"], case["expect"]["token"]), places) for case, _, places in slips(args))
    report("paste-slip", "locate", [1 + [*places, wrong].index(wrong) for wrong, places in wanted])


def measure_gate(args: argparse.Namespace) -> None:
    """Would `locate` put the gate's `paste-slip` findings in a better order? The gate reads the case's folder."""
    rows = []
    for case, clone, places in slips(args):
        wanted, commit = case["expect"], case["commit"]
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "config.yml")
            config.write_text(json.dumps({"include": ["/" + str(Path(wanted["path"]).with_name("*"))]}))
            check = [args.tool, "check", "--repo", clone, "--base", f"{commit}^", "--head", commit, "--format", "json"]
            run = subprocess.run([*check, "--config", config, "--cache-dir", folder], stdout=subprocess.PIPE)
        found = [each["location"] for each in json.loads(run.stdout)["findings"] if each["rule"] == "paste-slip"]
        own = [each for each in found if each["path"] == wanted["path"]]
        lines = [each["line"] for each in own if each["start_line"] <= wanted["line"] <= each["end_line"]]
        if wanted["line"] in lines:
            by_locate = next(line for line, _ in places if line in lines)
            rows.append([True, len(lines) > 1, lines[0] == wanted["line"], by_locate == wanted["line"]])
    print_header("In the gate", "Slips found", "Beside another in the function", "First today", "First by locate")
    print_row(*map(sum, zip(*rows, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the data sets, each with a pairs.jsonl.xz")
    parser.add_argument("--sets", nargs="*", default=DATA_SETS)
    parser.add_argument("--fixes", type=Path, help="the folder `fixes` that training writes, for the baselines")
    parser.add_argument("--clones", type=Path, help="a folder with the clones of the paste-slip cases")
    parser.add_argument("--gate", action="store_true", help="with --clones, also run the gate on those cases")
    parser.add_argument("--sample", type=int, help="measure at most so many bugs of each set")
    parser.add_argument("--model", type=Path, help="other weights than the built-in ones")
    parser.add_argument("--tool", type=Path, default=Path(__file__).parents[1] / "target/release/clonegate")
    args = parser.parse_args()

    rankings: dict[str, Ranking] = {"locate": lambda bugs: [bug.ranking for bug in bugs]}
    if args.fixes:
        fixes, _ = read(args, args.fixes, FOREST_FIXES)
        rankings |= {"by kind": by_kind(fixes), "random forest": by_forest(fixes)}
    print_header("Real bugs", *COLUMNS)
    unlabelled = {}
    for name in args.sets:
        bugs, unlabelled[name] = read(args, args.data / name, args.sample)
        measure(name, bugs, rankings)
    if args.clones:
        measure_slips(args)
    print(f"\nPairs without a label: {unlabelled}")
    if args.clones and args.gate:
        measure_gate(args)


if __name__ == "__main__":
    main()
