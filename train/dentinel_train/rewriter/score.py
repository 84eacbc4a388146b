"""Counts verdicts. A rewriter that copies its draft passes every time, so copies are counted apart."""

import re
from collections.abc import Sequence

from .binary import Line


def accepted(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if line["verdict"] == "accepted"]


def is_copy(line: Line) -> bool:
    """Says whether the rewrite has the draft's words in the draft's order, with or without its title."""
    title, draft = _words(line["section"]), _words(line["draft"])
    return _words(line["rewrite"]) in (draft, draft[len(title) :])


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def table(lines: Sequence[Line]) -> str:
    """Returns a Markdown table with a row for each title of a section."""
    rows = ["| Section | Drafts | Passed | Of these, copies | Rejected | Failed |", "| --- |" + " ---: |" * 5]
    groups = {title: [x for x in lines if x["section"] == title] for title in sorted({x["section"] for x in lines})}
    for title, group in (groups | {"All": list(lines)}).items():
        passed, rejected = accepted(group), sum(line["verdict"] == "rejected" for line in group)
        counts = len(group), len(passed), sum(map(is_copy, passed)), rejected, len(group) - len(passed) - rejected
        rows.append(f"| {title} | {' | '.join(map(str, counts))} |")
    return "\n".join(rows)
