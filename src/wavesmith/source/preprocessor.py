"""Tells the lines of a C preprocessor from the other comments that start with `#`."""

from __future__ import annotations

import re

_CONDITIONS = ("if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif")
_INCLUSIONS = ("include", "include_next", "import", "embed")
_OTHERS = (*_INCLUSIONS, "define", "undef", "error", "warning")
# Line markers and most pragmas are left in by the preprocessor itself.
_DIRECTIVE = rf"[ \t]*#([ \t]*)({'|'.join(_CONDITIONS + _OTHERS)}|pragma(?=[ \t]+once))(?![\w:'-])(.*)"
_TRAILING_COMMENT = r"/[/*]|;"
_TWO_WORDS = r"\w[ \t]+\w"
_CONSTANT = r"[A-Z_][A-Z\d_]*\b|[^\W_]*_\w*"
_ARGUMENTS = {
    **dict.fromkeys(("ifdef", "ifndef", "elifdef", "elifndef", "undef"), r"\w+$"),
    **dict.fromkeys(_INCLUSIONS, r'(?:"[^"]+"|<[^>]+>)$'),
    **dict.fromkeys(("else", "endif"), "$"),
    **dict.fromkeys(("error", "warning"), '"'),
    "define": rf"{_CONSTANT}|\w+(?:\(|$|[ \t]+\S+$(?<![a-z]{{2}}))",
    "pragma": "once$",
}


def may_be_directive(line: str) -> bool:
    return re.match(_DIRECTIVE, line) is not None


def is_inclusion(line: str) -> bool:
    return (found := re.match(_DIRECTIVE, line)) is not None and found[2] in _INCLUSIONS


def directives_among(comments: dict[int, str]) -> list[int]:
    """The keys of those that are directives. After `# `, prose is likelier, so the rest must look like one."""
    parts = {key: found for key, text in comments.items() if (found := re.match(_DIRECTIVE, text))}
    formed = {key: one for key, one in parts.items() if not one[1] or _has_form(one[2], one[3])}
    names = {one[2] for one in formed.values()}
    is_paired = "endif" in names and not names.isdisjoint(("if", "ifdef", "ifndef"))
    return [key for key, one in formed.items() if is_paired or not one[1] or one[2] not in _CONDITIONS]


def _has_form(name: str, rest: str) -> bool:
    rest = re.split(_TRAILING_COMMENT, rest, maxsplit=1)[0].strip()
    if name in _ARGUMENTS:
        return re.match(_ARGUMENTS[name], rest) is not None
    return bool(rest) and not re.search(_TWO_WORDS, rest.replace("defined", ""))
