"""Draws one output: its words, and the steps of a conversation."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from evaluations.conversations.json_nodes import read_nodes, unescape
from evaluations.conversations.parts import Part
from evaluations.conversations.places import Step, place_step
from evaluations.conversations.written import written_parts
from evaluations.templatetags.structure import markdown_html
from evaluations.viewer.delimited import draw_delimited
from evaluations.viewer.html import attribute, count, shown, unseen, with_escapes
from evaluations.viewer.json_tree import describe_text, draw_arguments, draw_tree

# Longer arguments take a line each once their call is unfolded.
SHORT_ARGUMENTS = 60
# A longer result is described by its size.
SHORT_RESULT = 40
# A page that can ask for the rest opens with this many of an output's own steps drawn.
FIRST_STEPS = 60
_MAY_BE_MARKDOWN = re.compile(r"[*_`#>|~\\\n\r]|^(?:\s|[-+=]|\d+[.)])")
_TABLE = re.compile(r"^ *\|? *:?-{3,}:? *\|", re.MULTILINE)


@dataclass(frozen=True)
class Look:
    """How all the outputs of a page are drawn. `render` is the study's setting, with "auto" settled."""

    render: str
    # Whether a plain answer is drawn as a step, as it is beside conversations.
    in_steps: bool
    # A picture's address by its digest.
    address: Callable[[str], str]


def draw_words(text: str, render: str) -> str:
    """Draw what a tool or a person wrote."""
    if render != "text" and (root := read_nodes(text)):
        return draw_tree(text, root, by_name=True)
    if render in ("markdown", "conversation"):
        html = markdown_html(text) if _MAY_BE_MARKDOWN.search(text) else f"<p>{shown(text)}</p>"
        return f'<div class="structured" dir="auto">{html}</div>'
    return f'<div class="typed" dir="auto">{shown(text)}</div>'


class Drawing:
    """One output's text with its parts: those that were stored, or else those that its text spells."""

    def __init__(self, text: str, parts: Sequence[Part], look: Look) -> None:
        self.text, self.look = text, look
        written = () if parts or look.render != "conversation" else written_parts(text)
        self._in_json = bool(written) and text.lstrip().startswith(("[", "{", "`"))
        whole = [Part("message", 1, "assistant", 0, len(text))] if text and look.in_steps else []
        self.parts = [list(own) for _, own in groupby(parts or written or whole, lambda part: part.step)]
        self.steps = [place_step(text, own) for own in self.parts]
        self._at = 0

    @cached_property
    def contents(self) -> list[object]:
        """For each step, a value that is equal for steps that stand in the same place and read the same."""
        starts = [0, *(step.end for step in self.steps)]
        return [
            (self.text[start : step.end], [part.digest for part in own])
            for start, step, own in zip(starts, self.steps, self.parts, strict=False)
        ]

    @cached_property
    def _results_apart(self) -> dict[str, int]:
        """The steps that are results of earlier calls, by the words that say which."""
        firsts = (own[0] for own in self.parts)
        return {self._read(part.name): part.step for part in firsts if part.kind == "result" and part.name}

    @property
    def last_answer(self) -> str:
        said = [part for own in self.parts for part in own if (part.kind, part.role) == ("message", "assistant")]
        return self._read((said[-1].start, said[-1].end)) if said else ""

    def draw(self, folded: int = 0, note: str = "", later: bool = False) -> str:
        """Draw it with its first steps `folded` under a `note`. With `later`, distant steps hold only their text."""
        if not self.steps:
            return draw_words(self.text, self.look.render) if self.text else ""
        html = self._steps(len(self.steps), folded + FIRST_STEPS if later else len(self.steps))
        if folded:
            summary = f'<summary data-gist="{attribute(note)}" aria-label="{attribute(note)}"></summary>'
            html[:folded] = [f'<details class="repeated">{summary}', *html[:folded], "</details>"]
        return "".join(html) + self._skip_to(len(self.text))

    def draw_opening(self, steps: int) -> str:
        return "".join(self._steps(steps, steps))

    def draw_later(self) -> dict[int, str]:
        """By its number, the inside of each step that `draw` may have left for later."""
        self._at = 0
        steps = enumerate(zip(self.steps, self.parts, strict=True))
        insides = [(step.number, self._inside(step, parts, at < FIRST_STEPS)) for at, (step, parts) in steps]
        return dict(insides[FIRST_STEPS:])

    def _steps(self, number: int, drawn: int) -> list[str]:
        self._at = 0
        return [self._step(self.steps[at], self.parts[at], at >= drawn) for at in range(number)]

    def _skip_to(self, place: int) -> str:
        skipped, self._at = self.text[self._at : place], max(self._at, place)
        return unseen(skipped)

    def _is_quoted(self, start: int) -> bool:
        return self._in_json and self.text[start - 1] == '"'

    def _read(self, place: tuple[int, int]) -> str:
        written = self.text[place[0] : place[1]]
        return unescape(written) if self._is_quoted(place[0]) else written

    def _take(self, place: tuple[int, int], draw: Callable[[str], str]) -> str:
        """Draw a range, less what is drawn already: one masked name may reach into two parts."""
        before = self._skip_to(place[0])
        place = self._at, max(self._at, place[1])
        html, self._at = draw(self._read(place)), place[1]
        return before + (with_escapes(html, self.text[place[0] : place[1]]) if self._is_quoted(place[0]) else html)

    def _step(self, step: Step, parts: list[Part], waiting: bool) -> str:
        first = parts[0]
        name = self._read(first.name) if first.name and first.kind in ("call", "message") else ""
        who = name if first.kind == "call" else "Result" if first.role == "function" else (name or first.role).title()
        marks = f'role="group" aria-label="Step {step.number} · {attribute(who)}" data-step="{step.number}"'
        marks += f' data-span="{step.start} {step.end}"' + " data-waiting" * waiting
        inside = self._inside(step, parts, waiting)
        if _is_call(first):
            return f'<div class="step call" {marks}>{inside}</div>'
        if self.look.in_steps:
            marks += f' data-role="{first.role}" data-who="{attribute(who)}"'
        return f'<div class="step" {marks}>{inside}</div>'

    def _inside(self, step: Step, parts: list[Part], waiting: bool) -> str:
        """A step holds the same text whether it is drawn or waits. As written, that could show a tool's habits."""
        end = max(step.end, *(part.end for part in parts))
        if waiting:
            return self._skip_to(end)
        html = self._call(step.number, parts) if _is_call(parts[0]) else "".join(map(self._part, parts))
        return html + self._skip_to(end)

    def _call(self, number: int, parts: list[Part]) -> str:
        call = parts[0] if parts[0].kind == "call" else None
        returned = parts[1:] if call else parts
        # A result that stands apart from its call may say which that is.
        title = f"Result {self._read(parts[0].name)}" if parts[0].name else "Result"
        line = self._signature(call) if call else f'<code data-gist="{attribute(title)}"></code>'
        apart = self._results_apart.get(f"of step {number}")
        gist = f"result in step {apart}" if apart else attribute(self._gist(returned))
        marks = f'data-item="{number}" data-gist="{gist}"' + " data-failed" * any(part.failed for part in returned)
        marks += "" if call else f' aria-label="Result: {gist}"'
        body = "".join(map(self._part, returned))
        return f'<details><summary {marks}>{line}</summary><div class="returned">{body}</div></details>'

    def _signature(self, call: Part) -> str:
        def arguments(written: str) -> str:
            root = read_nodes(written)
            return draw_arguments(written, root) if root else f'<span class="arguments">{shown(written)}</span>'

        pieces: list[tuple[tuple[int, int], Callable[[str], str]]] = [((call.start, call.end), arguments)]
        if call.name:
            pieces.insert(call.name[0] > call.start, (call.name, lambda name: f"<b>{shown(name)}</b>"))
        # Measured without the spaces, which are a tool's habit.
        long = len("".join(self._read((call.start, call.end)).split())) > SHORT_ARGUMENTS
        return f"<code{' data-long' * long}>{''.join(self._take(*piece) for piece in pieces)}</code>"

    def _gist(self, returned: list[Part]) -> str:
        """Say in a few words what a call returned."""
        if not returned:
            return "no result"
        words = self._read((returned[0].start, returned[0].end)).strip()
        if returned[0].failed:
            return " ".join(words[:200].split())
        if size := describe_text(words):
            said = size
        elif "\n" in words:
            said = count(words.count("\n") + 1, "line")
        else:
            said = words if len(words) <= SHORT_RESULT else count(len(words.split()), "word")
        numbers = {kind: sum(part.kind == kind for part in returned) for kind in ("passage", "picture")}
        others = [count(number, kind) for kind, number in numbers.items() if number]
        return ", ".join(filter(None, [said, *others])) or ("not shown" if returned[1:] else "empty")

    def _part(self, part: Part) -> str:
        place = part.start, part.end
        match part.kind:
            case "result":
                return self._take(place, _draw_result)
            case "passage":
                title = self._take(part.name, lambda words: f"<b>{shown(words)}</b>") if part.name else ""
                body = self._take(place, lambda words: draw_words(words, "text"))
                return f'<blockquote class="passage" dir="auto">{title}{body}</blockquote>'
            case "picture":
                return self._skip_to(part.end) + draw_picture(self.look.address(part.digest))
            case "omitted":
                return self._take(place, lambda words: f'<p class="omitted">{shown(words)}</p>')
        return self._take(place, lambda words: draw_words(words, self.look.render))


def _is_call(first: Part) -> bool:
    return first.role == "function" or first.kind == "call"


def draw_picture(address: str) -> str:
    if not address:
        return '<p class="omitted" data-gist="a picture"></p>'
    return f'<img class="picture" src="{attribute(address)}" alt="A picture" loading="lazy">'


def _draw_result(text: str) -> str:
    """A function's result is no tool's work, so its order stays. It is Markdown only if it holds a table."""
    if root := read_nodes(text):
        return draw_tree(text, root, by_name=False)
    if _TABLE.search(text):
        return draw_words(text, "markdown")
    return text and (draw_delimited(text) or f'<div class="printed" dir="auto">{shown(text)}</div>')
