"""What a mapping still has to say before its sheet can be read."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from evaluations.errors import Problem
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.roles import NEW, Answers, Layout
from evaluations.importers.mapping.shapes import Shape
from evaluations.importers.mapping.sheets import Profile
from evaluations.importers.sources import TABLES
from evaluations.schemes.questions import Scheme


class Gap(NamedTuple):
    """A question for the user, and how the command takes its answer. `name` is what `fixed` could give."""

    text: str
    flags: str
    name: str = ""

    def problem(self, file: str, at_terminal: bool) -> Problem:
        return Problem(f"{self.text} Give {self.flags}" if at_terminal else self.text, file)


def flag(name: str, *parts: str) -> str:
    return f"--{name} {shlex.quote(''.join(parts))}"


def find_gaps(profile: Profile, layout: Layout, holdings: Holdings, has_documents: bool) -> Iterator[Gap]:
    if not profile.columns:
        return
    among = f"; the columns are {', '.join(each.header for each in profile.columns[:20])}"
    in_headers = bool(layout.answers) and all("case" in each.fixed for each in layout.answers)
    if not (layout.key or layout.content or in_headers):
        flags = "--column NAME=case for an id, --column NAME=document for a text, or NAME=prompt or NAME=file"
        yield Gap("Which column holds each case's text, prompt, file name or id?", flags + among)
    elif not (layout.content or in_headers or has_documents or _has_cases(profile, layout, holdings)):
        flags = "--column NAME=document for a text, or NAME=prompt or NAME=file"
        text = (
            "The study has none of these cases. Bring their file too, or say which column holds their text or prompt."
        )
        yield Gap(text, flags + among)
    makes_more = layout.has_outputs or layout.content
    if layout.table == "outputs" and not layout.has_outputs:
        yield Gap("Which column holds the outputs?", f"--column NAME=output{among}")
    if layout.table in ("labels", "predictions") and not (layout.answers or makes_more):
        yield Gap("Which column holds the answers?", f"--column NAME=label{among}")
    if layout.has_outputs and not all(side.tool or side.name for side in layout.sides):
        yield Gap("Which tool made these outputs?", "--set tool=NAME, or --column NAME=tool", "tool")
    if layout.table in ("passages", "probes"):
        for name, *_ in TABLES[layout.table].needs[1:]:
            if name not in layout.details and name not in layout.fixed:
                yield Gap(f"Which column holds the {name}?", f"--column NAME={name}{among}", name)
    yield from _gaps_in_answers(layout, holdings)


def _has_cases(profile: Profile, layout: Layout, holdings: Holdings) -> bool:
    """Whether the ids of a sheet without content may name cases. Otherwise every row would be refused."""
    is_talk = any(profile.require(name).shape == Shape.CONVERSATION for name in layout.shown)
    return is_talk or layout.is_own_form or any(map(holdings.case_named, profile.require(layout.key).samples))


def question_of(answers: Answers, holdings: Holdings) -> Scheme | None:
    return holdings.question(answers.fixed.get("question", ""))


def _gaps_in_answers(layout: Layout, holdings: Holdings) -> Iterator[Gap]:
    unasked = [each for each in layout.answers if "question" not in each.fixed and "question" not in layout.details]
    if unasked:
        headers = ", ".join(f'"{each.column.header}"' for each in unasked[:5]) + (
            " and the rest" if unasked[5:] else ""
        )
        keys = " | ".join([*(each.key for each in holdings.questions), NEW])
        flags = (
            f"{flag('set', 'question=', keys)}, or {flag('column', unasked[0].column.header, '=')} to keep it hidden"
        )
        yield Gap(f"Which question is answered under {headers}?", flags, "question")
    for each in layout.answers:
        scheme, header = question_of(each, holdings), each.column.header
        if scheme is None or scheme.about == "case" or layout.is_own_form:
            continue
        if scheme.paired and len(layout.sides) < 2:
            flags = "--column NAME=tool for each column of tools' names, or --column NAME=each_tool for each output"
            yield Gap(f'"{header}" names a winner, but between which outputs?', flags)
        elif not scheme.paired and "tool" not in each.fixed and (len(layout.sides) or len(holdings.tools)) != 1:
            flags = f"{flag('set', header, ':tool=NAME')}, or --column NAME=tool or NAME=output"
            yield Gap(f'"{scheme.prompt}" is asked of each output. Which one is "{header}" about?', flags, "tool")
