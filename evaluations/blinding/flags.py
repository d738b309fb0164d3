"""Tags that would trip a gate, as a lead sees them: with no tool, reviewer or case named."""

from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256
from uuid import UUID

from evaluations.blinding.masking import cited_text, masker
from evaluations.blinding.shown_parts import show_parts
from evaluations.blinding.shown_values import show_case
from evaluations.blinding.values import ShownCase
from evaluations.conversations.parts import Part
from evaluations.corpus.flags import Flag, State, flags, judged_text, severity_of
from evaluations.models import Answer, Item, Study
from evaluations.schemes.answers import Span
from evaluations.schemes.decision import TagGate
from evaluations.schemes.questions import NON_ANSWERS
from evaluations.studies.terms import current_rules


@dataclass(frozen=True)
class FlagLine:
    id: str
    tag: str
    state: State


@dataclass(frozen=True)
class Remark:
    origin: str
    severity: str | None
    spans: tuple[Span, ...]
    note: str
    # False if it has been changed or voided since a lead confirmed the tag.
    current: bool
    # False if the reviewer gave no tag, but said that they could not judge or read the output.
    judged: bool


@dataclass(frozen=True)
class ShownFlag:
    """`output` is masked, and the spans point into it. `reason` is that of the check that stands."""

    id: str
    tag: str
    severity: str
    rule: str
    field: str
    state: State
    reason: str
    case: ShownCase
    output: str
    said: tuple[Remark, ...]
    parts: tuple[Part, ...]
    # The case's id, by which its pictures are found. None if there are none.
    pictures_of: UUID | None


@dataclass(frozen=True)
class FlagGroup:
    """One thing to check, never sent as it is. Outputs that read the same are one, or their number would show."""

    id: str
    gate: TagGate
    items: list[Item]
    flags: list[Flag]

    @property
    def line(self) -> FlagLine:
        states = {flag.state for flag in self.flags}
        return FlagLine(self.id, self.gate.tag, states.pop() if len(states) == 1 else "waiting")


def flag_groups(study: Study) -> list[FlagGroup]:
    """The flags that a lead is to check, in an order that only the study's secret seed and the texts decide."""
    rules, found = current_rules(study), []
    for gate in rules.gates if rules else ():
        flagged = list(flags(study, gate))
        items = Item.objects.select_related("output", "question").in_bulk([flag.item_id for flag in flagged])
        alike = defaultdict(list)
        for flag in flagged:
            about = gate.question, gate.tag, gate.severity, judged_text(items[flag.item_id])
            alike[repr((study.seed, about))].append(flag)
        found += [
            FlagGroup(sha256(key.encode()).hexdigest()[:24], gate, [items[flag.item_id] for flag in same], same)
            for key, same in alike.items()
        ]
    return sorted(found, key=lambda suspect: suspect.id)


def show_flag(suspect: FlagGroup) -> ShownFlag:
    """Build what a lead sees of one flag. Callers log the exposure first."""
    item, gate, check = suspect.items[0], suspect.gate, suspect.flags[0].check
    hide = masker(item.study, item.case)
    text = cited_text(item, hide)
    given = [answer for flag in suspect.flags for answer in flag.answers]
    live = {each.pk for each in suspect.items}
    remarks = {
        (answer.reviewer_id, answer.stage): Remark(
            answer.origin,
            severity_of(answer.marks, gate.tag),
            # Those of a retired item may point into another text.
            text.to_shown(_spans(answer, gate.tag) if answer.item_id in live else ()),
            hide(answer.note).text,
            current=bool(given),
            judged=answer.label not in NON_ANSWERS,
        )
        for answer in given or suspect.flags[0].earlier
    }
    by_reviewer = {(reviewer, remark) for (reviewer, _), remark in remarks.items()}
    case = show_case(item.case, item.case.document)
    parts = show_parts(text, item.output.parts) if item.output and item.question.scheme.judges != "retrieval" else ()
    return ShownFlag(
        id=suspect.id,
        tag=gate.tag,
        severity=gate.severity,
        rule=str(gate),
        field=item.field,
        state=suspect.line.state,
        reason=hide(check.reason).text if check else "",
        case=case,
        output=text.text,
        said=tuple(sorted((remark for _, remark in by_reviewer), key=repr)),
        parts=parts,
        pictures_of=item.case.uid if any(part.kind == "picture" for part in (*parts, *case.parts)) else None,
    )


def _spans(answer: Answer, tag: str) -> list[Span]:
    return [mark["span"] for mark in answer.marks if mark["tag"] == tag and mark.get("span")]
