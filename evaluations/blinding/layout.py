"""The key between what a reviewer sees (questions and slots) and what is stored (items and outputs).

A layout stays on the server. Only the `Sheet` made from it is sent.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from evaluations.assignment import exercises
from evaluations.assignment.output_order import slot_name
from evaluations.assignment.second_reviews import is_given_blind
from evaluations.assignment.work_left import count_work_left
from evaluations.blinding import aids, news
from evaluations.blinding.masking import Masker, masker
from evaluations.blinding.names import Masked
from evaluations.blinding.shown_parts import show_parts
from evaluations.blinding.shown_values import show_case, show_question
from evaluations.blinding.suggestions import mask_suggestions
from evaluations.blinding.values import Ask, Progress, Reveal, Sheet, ShownField, ShownOutput
from evaluations.conversations.parts import Transcript
from evaluations.conversations.places import list_steps
from evaluations.conversations.plain_form import plain_form
from evaluations.models import Assignment, Case, Correction, Item, Output, Reviewer, Task
from evaluations.models.statements import Parameter, Prepared
from evaluations.schemes import shapes
from evaluations.schemes.answers import Address, Given
from evaluations.schemes.questions import Preference, Scheme
from evaluations.studies.questions import questions_by_id

# Among what an assignment masked. One that 0.1.0 opened lacks it, since its draft points into the JSON itself.
PLAIN = "plain"


class Layout:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        [self.task] = _task(assignment.task_id)
        self.seat = aids.trial_seat(self.task)
        items = _items(assignment.item_ids)
        self._earlier = _earlier_values(assignment, items)
        _set_values(self.task.case, self._earlier.get(None, {}))
        self.case = show_case(self.task.case, self.task.document)
        self.slot_of = {pk: slot_name(index) for index, pks in enumerate(assignment.slots) for pk in pks}
        self.texts: dict[str, Masked] = {}
        self.contexts: dict[str, Masked] = {}
        self.parts: dict[str, list[dict[str, Any]]] = {}
        if assignment.slots:
            self._mask_outputs()

        by_question = defaultdict(list)
        for item in items:
            by_question[item.question_id].append(item)
        self.schemes: dict[str, Scheme] = {}
        # The same questions, with their labels spelled as reviewers see them.
        self.written: dict[str, Scheme] = {}
        # Several items share an address when outputs are identical, and in a preference.
        self.items: dict[Address, list[Item]] = {}
        for pk, question in questions_by_id(assignment.study_id).items():
            # In the order of the slots: the items' own order is the order of the tools.
            for item in sorted(by_question[pk], key=self._place):
                self.schemes[question.key], self.written[question.key] = question.scheme, question.written
                self.items.setdefault((question.key, self._slot(item), item.field), []).append(item)

    @cached_property
    def _hide(self) -> Masker:
        return masker(self.assignment.study, self.task.case)

    def _mask_outputs(self) -> None:
        assignment = self.assignment
        found = {output.pk: output for output in _outputs([pks[0] for pks in assignment.slots])}
        outputs = [found[pks[0]] for pks in assignment.slots]
        for output in outputs:
            _set_values(output, self._earlier.get(output.pk, {}))
        if assignment.masked is None:
            masked = [[self._hide(each.text).hidden, self._hide(each.context).hidden, PLAIN] for each in outputs]
            # Of two requests that get here together, the first decides for both.
            Assignment.objects.filter(pk=assignment.pk, masked__isnull=True).update(masked=masked)
            assignment.refresh_from_db(fields=["masked"])
        for output, (in_text, in_context, *marks) in zip(outputs, assignment.masked or (), strict=True):
            forms = [plain_form(text) if PLAIN in marks else None for text in (output.text, output.context)]
            self.texts[self.slot_of[output.pk]] = Masked(output.text, in_text, forms[0])
            self.contexts[self.slot_of[output.pk]] = Masked(output.context, in_context, forms[1])
            self.parts[self.slot_of[output.pk]] = output.parts

    def mask_anew(self) -> None:
        """Mask the outputs by today's list of names, for someone other than the reviewer. Nothing is stored."""
        self.texts = {slot: self._hide(each.original) for slot, each in self.texts.items()}
        self.contexts = {slot: self._hide(each.original) for slot, each in self.contexts.items()}

    def _slot(self, item: Item) -> str:
        return self.slot_of[item.output_id] if item.output_id and not item.other_id else ""

    def _place(self, item: Item) -> tuple[int, str]:
        return len(self._slot(item)), self._slot(item)

    def cited(self, address: Address) -> Masked:
        """The text that this answer's spans point into."""
        key, slot, _ = address
        if not slot:
            return Masked(self.case.citable)
        return (self.contexts if self.schemes[key].judges == "retrieval" else self.texts)[slot]

    def masked(self, shown: Reveal) -> Reveal:
        if not shown.suggestions:
            return shown
        spelled = (replace(each, label=self.written[each.question].spell(each.label)) for each in shown.suggestions)
        return mask_suggestions(replace(shown, suggestions=tuple(spelled)), self.schemes, self._hide, self.cited)

    def spelled(self, given: Given) -> Given:
        """An answer or a draft of one, with its labels as the screen spells them."""
        if (scheme := self.written.get(given.question)) is None or scheme.paired:
            return given
        marks = tuple(mark.model_copy(update={"tag": scheme.spell(mark.tag)}) for mark in given.marks)
        return given.model_copy(update={"label": scheme.spell(given.label), "marks": marks})

    def read(self, address: Address, label: object) -> str:
        """The stored form of what a reviewer chose. Raises ValueError with the cause."""
        return self.schemes[address[0]].read_answer(label, list(self.texts))

    def labels(self, address: Address, chosen: str) -> Iterator[tuple[Item, str]]:
        """What a choice means for each item at its address. Empty where it says nothing about one."""
        for item in self.items[address]:
            if item.output_id and item.other_id:
                yield item, Preference.outcome(chosen, self.slot_of[item.output_id], self.slot_of[item.other_id]) or ""
            else:
                yield item, chosen

    def offered(self) -> Reveal | None:
        """What a trial shows before the lock."""
        if self.seat is None:
            return None
        suggesting = aids.assisted_from_the_start(self.assignment.study, self.seat)
        return self.masked(aids.build_aids(self.seat, self.items, self.schemes, suggesting))

    def show_output(self, slot: str) -> ShownOutput:
        text, parts = self.texts[slot].text, show_parts(self.texts[slot], self.parts[slot])
        names = dict.fromkeys(field for _, _, field in self.items if field)
        found = (shapes.all_fields(Transcript(text, parts).answer) if names else None) or {}
        if names and self.texts[slot].form:
            # A field may be a path into the JSON, such as "tool_calls.0.function.name".
            found |= shapes.all_fields(self._hide.scan_as_written(self.texts[slot].original)[0].text) or {}
        fields = tuple(ShownField(name, shapes.field_value(found, name)) for name in names)
        return ShownOutput(slot, text, self.contexts[slot].text or None, fields, parts, list_steps(text, parts))

    def sheet(self) -> Sheet:
        assignment = self.assignment
        outputs = tuple(map(self.show_output, self.texts))
        transcripts = [Transcript(each.text, each.parts) for each in outputs]
        render = assignment.study.protocol.render
        messages, other_replies = news.messages_with(assignment, self.task.case_id)
        return Sheet(
            id=assignment.uid,
            state=assignment.state,
            case=self.case,
            outputs=outputs,
            render=shapes.way_to_render(transcripts) if render == "auto" else render,
            questions=tuple(map(show_question, self.written.values())),
            asks=tuple(Ask(*address) for address in self.items),
            draft=tuple(self.spelled(Given.model_validate(each)) for each in assignment.draft),
            draft_number=assignment.draft_number,
            seconds=assignment.seconds or 0,
            progress=progress(assignment.reviewer, self.task.purpose == Task.Purpose.PRACTICE),
            aids=self.offered(),
            practice=self.task.purpose == Task.Purpose.PRACTICE,
            revision=not is_given_blind(assignment, self.task),
            guidance_version=assignment.reviewer.guidance_version,
            guidance_change=news.guidance_change(assignment),
            messages=messages,
            other_replies=other_replies,
        )


def _earlier_values(assignment: Assignment, items: list[Item]) -> dict[int | None, dict[str, Any]]:
    """What has been corrected since a lock, as it was then: by output, and under None for the case."""
    earlier: dict[int | None, dict[str, Any]] = defaultdict(dict)
    since = [item.correction_id for item in items if item.correction_id]
    if since and assignment.state == Assignment.State.LOCKED:
        corrections = Correction.objects.filter(case=items[0].case_id, pk__gte=min(since), reopens=True)
        for output, before in corrections.order_by("-pk").values_list("output", "before"):
            # A task keeps its own document.
            earlier[output] |= {name: value for name, value in before.items() if name != "document"}
    return earlier


def _set_values(row: Case | Output, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(row, name, value)


def progress(reviewer: Reviewer, practice: bool = False) -> Progress:
    """How far a reviewer has come with their real work, or with their practice round, which is counted by itself."""
    left = count_work_left(reviewer)
    if practice:
        practised = exercises.practice_done(reviewer)
        return Progress(practised, practised + left.practice)
    return Progress(left.done, left.total)


@Prepared
def _task(pk: int) -> QuerySet[Task]:
    return Task.objects.select_related("case", "document").filter(pk=pk)


@Prepared
def _items(ids: Parameter) -> QuerySet[Item]:
    return Item.everything.filter(pk__in=ids.each).order_by("pk")


@Prepared
def _outputs(ids: Parameter) -> QuerySet[Output]:
    # With those of an undone import, which someone who held them can still look back at.
    return Output._base_manager.filter(pk__in=ids.each)
