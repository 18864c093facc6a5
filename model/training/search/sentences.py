"""The first sentence of a doc comment, as a query for its function."""

import re

MARGIN = re.compile(r"(?m)^\s*(/\*+[!<]?|//+|\*+(?!/))[ \t]?|\*+/")
LEADING_TAG = re.compile(r"[@\\](ingroup|internal|private|fn)\b.*|[@\\]brief|(?i:description|function|purpose):")
INLINE_TAG = re.compile(r"\{@\w+\s+#?([^{}]*)\}")
MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|&\w+;|[@\\][acp]\b|[`*#=]|--+")
END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?](\s|$)|\n\s*\n|\n\s*[@\\](param|ret|throw|see|since|exception|deprecated)")
NO_DESCRIPTION = re.compile(r"(?i)^[@\\]|inheritDoc|non-javadoc|copyright|\b(todo|fixme|xxx|generated)\b|[;{}]|^see\b")


def first_sentence(comment: str, function: str) -> str | None:
    """The function's own name is left out, since finding a function by its name needs no search."""
    text = INLINE_TAG.sub(r"\1", LEADING_TAG.sub("", MARGIN.sub("", comment)))
    own_name = re.escape(function)
    is_one_word = function[1:].islower() and function.isalpha()
    text = re.sub(rf"^\s*{own_name}(\([^()]*\)|\s*[:-]|\s*\n)" if is_one_word else rf"\b{own_name}\b(\(\))?", "", text)
    text = MARKUP.sub(" ", text).strip(" \t\r\n:-")
    sentence = " ".join(END.split(text, maxsplit=1)[0].split())
    return sentence if 3 <= len(sentence.split()) <= 40 and not NO_DESCRIPTION.search(sentence) else None
