"""An output's parts as ranges over its masked text."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from evaluations.blinding.names import Masked
from evaluations.conversations.parts import Part, Transcript
from evaluations.conversations.rewriting import carry_span


def show_parts(text: Masked, stored: Iterable[Mapping[str, Any]]) -> tuple[Part, ...]:
    """Carry stored parts over to `text.text`. A range that touches a hidden name takes in all of its mark."""
    marks = text.marks

    def show(part: Part) -> Part:
        start, end = carry_span((part.start, part.end), text.hidden, marks)
        name = part.name and carry_span(part.name, text.hidden, marks)
        # An omitted part's digest is of a provider's own JSON.
        return replace(part, start=start, end=end, name=name, digest=part.digest if part.kind == "picture" else "")

    parts = Transcript.load(text.original, stored).parts
    return tuple(map(show, text.form.add_pictures(parts) if text.form else parts))
