"""Bugs that are made by changing one token of correct code."""

import random
from dataclasses import dataclass
from typing import NamedTuple

SWAPS = [
    ["<", "<="], [">", ">="], ["<", ">"], ["<=", ">="], ["==", "!="], ["==", ">=", "<="], ["!=", ">"], ["&&", "||"],
    ["+", "-"], ["*", "/"], ["++", "--"], ["+=", "-=", "="], ["|=", "="], ["<<", ">>"], ["true", "false"],
    ["TRUE", "FALSE"], ["int", "long"], ["float", "double"], ["break", "continue"], ["min", "max"],
]  # fmt: skip
NAMES = {"local", "global", "field", "callee"}


class Token(NamedTuple):
    start: int
    text: str
    kind: str
    statement: int | None
    statement_kind: str | None
    counterpart: str | None
    """What parallel code has in its place."""


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str

    def apply(self, code: str) -> str:
        return code[: self.start] + self.text + code[self.end :]


def choose(code: str, tokens: list[Token], count: int, chance: random.Random) -> list[Edit]:
    """Up to `count` edits, each of another kind."""
    body = [token for token in tokens if token.statement]
    kinds = [slips(body), other_names(tokens, chance), swaps(code, body, chance), omissions(code, body)]
    weighted = [(chance.random() * weight, edits) for weight, edits in zip([3, 2, 2, 1], kinds, strict=True) if edits]
    return [chance.choice(edits) for _, edits in sorted(weighted, key=lambda pair: -pair[0])[:count]]


def replace(token: Token, text: str) -> Edit:
    return Edit(token.start, token.start + len(token.text), text)


def slips(body: list[Token]) -> list[Edit]:
    """A pasted name that was not renamed."""
    return [
        replace(token, token.counterpart)
        for token in body
        if token.kind in NAMES and token.counterpart and token.counterpart.isidentifier()
        if are_akin(token.text, token.counterpart)
    ]


def are_akin(a: str, b: str) -> bool:
    return a[:3] == b[:3] or a[-3:] == b[-3:] or len(a) == len(b)


def other_names(tokens: list[Token], chance: random.Random) -> list[Edit]:
    edits = []
    uses = [at for at, token in enumerate(tokens) if token.statement and token.kind in NAMES]
    for at in chance.sample(uses, min(8, len(uses))):
        token = tokens[at]
        is_local = token.kind == "local"
        nearby = tokens[max(0, at - 60) : at if is_local else at + 60]
        kinds = {"local", "declared"} if is_local else {token.kind}
        others = [other.text for other in nearby if other.kind in kinds and other.text != token.text]
        akin = [other for other in others if are_akin(other, token.text)]
        if akin or (others and is_local and chance.random() < 0.3):
            edits.append(replace(token, chance.choice(akin or others)))
    return edits


def swaps(code: str, body: list[Token], chance: random.Random) -> list[Edit]:
    edits = []
    for token in body:
        others = [other for group in SWAPS if token.text in group for other in group if other != token.text]
        # Without a space on both sides, `<` and `*` are most often part of a type.
        if token.text in {"<", ">", ">>", "*", "-"} and code[token.start - 1 : token.start + 3].count(" ") < 2:
            continue
        if token.text.isdigit() and len(token.text) < 3:
            others = [str(int(token.text) + 1), str(abs(int(token.text) - 1))]
        if others and (token.text != "=" or chance.random() < 0.1):
            edits.append(replace(token, chance.choice(others)))
    return edits


def omissions(code: str, body: list[Token]) -> list[Edit]:
    """A `!` or a `- 1` too few or too many."""
    edits = []
    for token, following in zip(body, body[1:], strict=False):
        if token.text == "!":
            edits.append(replace(token, ""))
        elif token.text in {"+", "-"} and following.text == "1" and code[following.start - 1] == " ":
            edits.append(Edit(token.start, following.start + 1, ""))
        elif token.text == "if" and following.kind in NAMES and code[following.start - 1] == "(":
            condition = [other for other in body if other.statement == token.statement]
            if all(other.kind != "operator" for other in condition):
                edits.append(replace(following, "!" + following.text))
        elif token.text in {"<", "<="} and code[following.start + len(following.text)] in ";)":
            edits.append(replace(following, following.text + " - 1"))
    return edits
