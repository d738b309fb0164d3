"""Draws the outputs of one page in one way, with an opening that they share shown once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from evaluations.conversations.parts import Transcript
from evaluations.conversations.places import has_steps
from evaluations.schemes.shapes import all_fields, way_to_render
from evaluations.viewer.html import count
from evaluations.viewer.steps import Drawing, Look


@dataclass(frozen=True)
class View:
    html: str
    # Such as "7 steps · 3 calls". Empty unless it is drawn in steps.
    size: str = ""
    # How many characters at its start the page shows elsewhere.
    repeated: int = 0


@dataclass(frozen=True)
class Views:
    outputs: list[View]
    # The steps with which every output begins. Its text is the start of each of theirs.
    opening: View | None


def draw_outputs(
    outputs: Sequence[Transcript],
    titles: Sequence[str],
    render: str,
    address: Callable[[str], str],
    later: bool = False,
) -> Views:
    """`titles` name the outputs, and `address` gives a picture's address by its digest.

    With `later`, a long conversation's distant steps wait for `draw_later_steps`.
    """
    drawings = _drawings(outputs, render, address)
    common = min((_shared_steps(drawings[0], other) for other in drawings[1:]), default=0)
    views = []
    for place, drawing in enumerate(drawings):
        earlier = [_shared_steps(drawing, other) for other in drawings[:place]]
        folded = max([common, *earlier])
        where = "the shared opening" if folded == common else f"as in {titles[earlier.index(folded)]}"
        html = drawing.draw(folded, f"{'Step 1' if folded == 1 else f'Steps 1–{folded}'}: {where}", later)
        views.append(View(html, _size(drawing), drawing.steps[folded - 1].end if folded else 0))
    return Views(views, View(drawings[0].draw_opening(common)) if common else None)


def draw_later_steps(outputs: Sequence[Transcript], render: str, address: Callable[[str], str]) -> list[dict[int, str]]:
    return [drawing.draw_later() for drawing in _drawings(outputs, render, address)]


def draw_prompt(prompt: Transcript, address: Callable[[str], str]) -> str:
    spoken = has_steps(prompt.parts)
    return Drawing(*prompt, Look("conversation" if spoken else "text", spoken, address)).draw()


def summarise(output: Transcript) -> str:
    drawing = Drawing(*output, Look("conversation", False, str))
    if drawing.steps:
        calls = ", ".join(step.function for step in drawing.steps if step.function)
        return drawing.last_answer or calls or output.text
    fields = all_fields(output.text)
    return " · ".join(f"{name}: {value}" for name, value in fields.items()) if fields else output.text


def _drawings(outputs: Sequence[Transcript], render: str, address: Callable[[str], str]) -> list[Drawing]:
    render = way_to_render(outputs) if render == "auto" else render
    look = Look(render, render == "conversation" or any(has_steps(each.parts) for each in outputs), address)
    return [Drawing(*output, look) for output in outputs]


def _shared_steps(one: Drawing, other: Drawing) -> int:
    """Count the steps with which both begin. Each keeps its last step, so that there is something to judge."""
    pairs = zip(one.contents[:-1], other.contents[:-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _size(drawing: Drawing) -> str:
    if not (drawing.look.in_steps and drawing.steps):
        return ""
    calls = sum(step.function is not None for step in drawing.steps)
    return count(len(drawing.steps), "step") + f" · {count(calls, 'call')}" * bool(calls)
