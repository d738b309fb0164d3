"""Users' text, their pseudonyms and tables, in a data sheet's Markdown."""

import re
from collections.abc import Iterable, Sequence

from evaluations.models import ReferenceSet
from evaluations.references.contents import pseudonym


def name_of(reference: ReferenceSet, reviewer_id: int | None) -> str:
    return "the operator" if reviewer_id is None else pseudonym(reference.study, reviewer_id)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = [[f"{cell:,}" if isinstance(cell, int) else escape(str(cell)) for cell in row] for row in rows]
    lines = [header, ["---"] * len(header), *body]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if body else "None."


def escape(text: str) -> str:
    """Users' text on one line, with nothing in it that Markdown would act on."""
    return re.sub(r"[\\`*\[\]<>|&~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
