"""The key between what a reviewer sees (questions and slots) and what is stored (items and outputs).

A layout stays on the server. Only the `Sheet` made from it is sent.
"""

from collections import defaultdict
from collections.abc import Iterator
from string import ascii_uppercase

from evaluations.blinding import aids
from evaluations.blinding.showing import show_case, show_output, show_question
from evaluations.blinding.values import Ask, Progress, Reveal, Sheet, ShownOutput
from evaluations.models import Assignment, Item, Output, Reviewer, Task
from evaluations.schemes.answers import Address, Given
from evaluations.schemes.questions import Preference, Scheme
from evaluations.studies.questions import questions_by_id


def slot_name(index: int) -> str:
    """A to Z, then AA."""
    rest, letter = divmod(index, len(ascii_uppercase))
    return (slot_name(rest - 1) if rest else "") + ascii_uppercase[letter]


class Layout:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.task = Task.objects.select_related("case", "document").get(pk=assignment.task_id)
        self.seat = aids.trial_seat(self.task)
        self.case = show_case(self.task.case, self.task.document)
        self.slot_of = {pk: slot_name(index) for index, pks in enumerate(assignment.slots) for pk in pks}
        outputs = Output.everything.in_bulk([pks[0] for pks in assignment.slots])
        self.texts = {self.slot_of[pks[0]]: show_output(outputs[pks[0]]) for pks in assignment.slots}

        by_question = defaultdict(list)
        for item in Item.everything.filter(pk__in=assignment.item_ids).order_by("pk"):
            by_question[item.question_id].append(item)
        self.schemes: dict[str, Scheme] = {}
        # Several items share an address when outputs are identical, and in a preference.
        self.items: dict[Address, list[Item]] = {}
        for pk, question in questions_by_id(assignment.study_id).items():
            # In the order of the slots: the items' own order is the order of the tools.
            for item in sorted(by_question[pk], key=self._place):
                self.schemes[question.key] = question.scheme
                self.items.setdefault((question.key, self._slot(item), item.field), []).append(item)

    def _slot(self, item: Item) -> str:
        return self.slot_of[item.output_id] if item.output_id and not item.other_id else ""

    def _place(self, item: Item) -> tuple[int, str]:
        return len(self._slot(item)), self._slot(item)

    def citable(self, slot: str) -> str:
        return self.texts[slot] if slot else self.case.citable

    def read(self, address: Address, label: object) -> str:
        """The stored form of what a reviewer chose. Raises ValueError with the cause."""
        scheme = self.schemes[address[0]]
        return scheme.read_pick(label, list(self.texts)) if isinstance(scheme, Preference) else scheme.read(label)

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
        return aids.build_aids(self.seat, self.items, self.schemes, suggesting)

    def sheet(self) -> Sheet:
        assignment = self.assignment
        return Sheet(
            id=assignment.uid,
            state=assignment.state,
            case=self.case,
            outputs=tuple(ShownOutput(slot, text) for slot, text in self.texts.items()),
            questions=tuple(map(show_question, self.schemes.values())),
            asks=tuple(Ask(*address) for address in self.items),
            draft=tuple(map(Given.model_validate, assignment.draft)),
            draft_number=assignment.draft_number,
            seconds=assignment.seconds or 0,
            progress=progress(assignment.reviewer, assignment.state == Assignment.State.OPEN, self.task),
            aids=self.offered(),
        )


def progress(reviewer: Reviewer, holding: bool = False, task: Task | None = None) -> Progress:
    """During work that is reserved for them, the total is the end of that work."""
    done, study = reviewer.locked_count, reviewer.study
    if task and task.reserved_for_id:
        return Progress(done, done + reviewer.reserved_left + holding)
    return Progress(done, done + max(min(study.task_count - done, study.seats_left), int(holding)))
