"""Gathers a teacher's rewrites, each with the guard's verdict."""

import json
import sys
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from . import Refusal
from .binary import Binary, Line, read_lines

STYLE = "\n\nWrite in the manner of the report below. Take none of its facts.\n\n"
MAX_TOKENS = 1024


@dataclass
class Teacher:
    """A model behind the OpenAI-compatible chat API."""

    url: str
    model: str
    key: str = ""
    timeout: float = 300

    def answer(self, system: str, user: str) -> str:
        """Returns "" for a reply that was cut off, which no guard passes."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": self.model, "messages": messages, "temperature": 0, "max_tokens": MAX_TOKENS}
        try:
            request = urllib.request.Request(
                self.url.rstrip("/") + "/chat/completions",
                json.dumps(body).encode(),
                {"Content-Type": "application/json"},
            )
            if self.key:
                request.add_unredirected_header("Authorization", "Bearer " + self.key)
            with urllib.request.urlopen(request, timeout=self.timeout) as response:
                choice = json.load(response)["choices"][0]
            return (choice["message"]["content"] or "").strip() if choice["finish_reason"] == "stop" else ""
        except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
            raise ConnectionError(f"the teacher gave no answer ({error}); check --url, then run this again") from error


def teach(binary: Binary, teacher: Teacher, records: Sequence[Path], out: Path, with_reports: bool) -> list[Line]:
    """Asks once for each distinct draft that out does not hold yet, and returns all of its lines."""
    lines = read_lines(out) if out.exists() else []
    asked = {(line["system"], line["draft"]) for line in lines}
    drafts = binary.drafts(records)
    with out.open("a", encoding="utf-8") as file:
        for count, draft in enumerate(drafts, 1):
            if (draft["system"], draft["draft"]) in asked:
                continue
            asked.add((draft["system"], draft["draft"]))
            style = STYLE + _report_beside(Path(draft["evidence"])) if with_reports else ""
            line = binary.judge(draft | {"rewrite": teacher.answer(draft["system"] + style, draft["draft"])})
            print(json.dumps(line), file=file, flush=True)
            print(f"{count}/{len(drafts)} {line['verdict']}", file=sys.stderr)
            lines.append(line)
    return lines


def _report_beside(record: Path) -> str:
    reports = sorted(record.parent.glob("reports_en/*.txt"))
    if not reports:
        raise Refusal(f"{record.parent} has no reports_en/*.txt; add one, or leave out --with-reports")
    try:
        return reports[0].read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(f"{reports[0]} is not UTF-8; save it as that") from error
