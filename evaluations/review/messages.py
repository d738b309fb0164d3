"""What a reviewer sends to the leads' inbox: questions, notes and the reasons for skips."""

from bisect import bisect_right

from evaluations.assignment import seats
from evaluations.blinding import news
from evaluations.blinding.layout import Layout
from evaluations.blinding.values import OwnMessage
from evaluations.conversations.places import has_steps, step_of
from evaluations.errors import Conflict, Invalid, Problem
from evaluations.models import Assignment, Message, Reviewer, Task
from evaluations.models.statements import add, write
from evaluations.review.entries import Entries
from evaluations.review.notices import why_ended
from evaluations.review.transactions import assignment_transaction, require_not_closed
from evaluations.schemes.answers import read_spans
from evaluations.schemes.messages import Attachment, Excerpt, NewQuestion

PAGE = 50
LONGEST_QUOTE = 2_000


def ask_lead(assignment: Assignment, new: NewQuestion) -> OwnMessage:
    """Send a question about a case, and park that if asked to. The same question again is stored once."""
    layout = Layout(assignment)
    about = _attach(layout, new.passage) if new.passage else Attachment()
    with assignment_transaction(assignment):
        require_not_closed(assignment.study)
        asked = Message.objects.filter(assignment=assignment, kind=Message.Kind.QUESTION)
        same = (each for each in asked.filter(text=new.text, waiting=True) if each.about == _stored(about))
        if (message := next(same, None)) is None:
            if asked.count() >= news.MOST_SHOWN:
                raise Conflict(f"You have asked {news.MOST_SHOWN} questions about this case, which is the most.")
            message = _send(assignment, layout.task.case_id, Message.Kind.QUESTION, new.text, about)
        assignment.reviewer.has_messages = True
        write(assignment.reviewer, "has_messages")
        if new.park:
            _park(assignment, layout.task)
    return news.show_messages(Message.objects.filter(pk=message.pk))[0]


def _park(assignment: Assignment, task: Task) -> None:
    """Free the seat, so that no colleague waits for it. `assignment.next_task` brings the case back."""
    if assignment.state not in seats.UNFINISHED:
        raise Conflict(why_ended(assignment))
    if task.purpose == Task.Purpose.PRACTICE:
        raise Conflict("A practice case cannot be parked. Its right answers follow as soon as you lock it.")
    seats.release_assignments(assignment.study, [assignment], Assignment.State.EXPIRED)
    assignment.parking, assignment.guidance_before = Assignment.Parking.WAITING, None
    write(assignment, "parking", "guidance_before")


def send_notes(layout: Layout, entries: Entries, earlier: Entries) -> None:
    """Send the notes that are new. Call it within `study_transaction`."""
    for address, entry in entries.items():
        if entry.note.strip() and not (address in earlier and earlier[address].note == entry.note):
            question, slot, field = address
            place = ", ".join(filter(None, (slot and f"Output {slot}", field)))
            about = Attachment(question=question, slot=slot, place=place)
            _send(layout.assignment, layout.task.case_id, Message.Kind.NOTE, entry.note, about)


def send_skip_reason(assignment: Assignment) -> None:
    """Call it within `study_transaction`."""
    if assignment.skip_reason.strip():
        _send(assignment, assignment.task.case_id, Message.Kind.SKIP, assignment.skip_reason, Attachment())


def list_own_messages(reviewer: Reviewer, page: int = 1) -> tuple[list[OwnMessage], bool]:
    """A page of their questions and replies, newest first, and whether there are older ones."""
    lines = news.show_messages(news.own_messages(reviewer)[(page - 1) * PAGE : page * PAGE + 1])
    return list(lines[:PAGE]), len(lines) > PAGE


def _send(assignment: Assignment, case_id: int, kind: str, text: str, about: Attachment) -> Message:
    links = {"study_id": assignment.study_id, "reviewer_id": assignment.reviewer_id, "case_id": case_id}
    add(message := Message(**links, assignment=assignment, kind=kind, text=text, about=_stored(about)))
    return message


def _stored(about: Attachment) -> dict[str, object]:
    return about.model_dump(mode="json", exclude_defaults=True)


def _attach(layout: Layout, passage: Excerpt) -> Attachment:
    try:
        text, place = _find_in_output(layout, passage) if passage.slot else _find_in_case(layout, passage)
        spans = read_spans([passage.span] if passage.span else [], len(text))
    except ValueError as error:
        raise Invalid(Problem(str(error), field="passage")) from None
    quote = "".join(text[start:end] for start, end in spans)
    cut = f"{quote[:LONGEST_QUOTE]}…" if len(quote) > LONGEST_QUOTE else quote
    return Attachment(**dict(passage), place=place, quote=cut)


def _find_in_output(layout: Layout, passage: Excerpt) -> tuple[str, str]:
    """The text that a passage points into, and the words for its place. Raises ValueError with the cause."""
    if passage.slot not in layout.texts:
        raise ValueError(f"this case has no output {passage.slot}")
    if passage.page or passage.box or passage.within in ("prompt", "reference"):
        raise ValueError("an output has only a text and a context")
    output, place = layout.show_output(passage.slot), f"Output {passage.slot}"
    if passage.within == "context":
        return output.context or "", f"{place}, retrieved context"
    step = step_of(output.steps, passage.span) if passage.span and has_steps(output.parts) else None
    return output.text, f"{place}, step {step.number}" if step else place


def _find_in_case(layout: Layout, passage: Excerpt) -> tuple[str, str]:
    """As `_find_in_output`."""
    case = layout.case
    if passage.within == "context":
        raise ValueError("a context belongs to an output, so give its slot")
    if passage.box and not (passage.page and passage.box[0] < passage.box[2] and passage.box[1] < passage.box[3]):
        raise ValueError("a box needs its page, and is [left, top, right, bottom]")
    if passage.page and (passage.page > len(case.page_starts) or passage.within != "text"):
        raise ValueError(f"this text has no page {passage.page}")
    if passage.within != "text":
        return getattr(case, passage.within) or "", passage.within.capitalize()
    page = passage.page or (passage.span and bisect_right(case.page_starts, passage.span[0]))
    return case.citable, f"Page {page}" if page else ""
