"""Tags that would trip a gate, as a lead sees them: with no tool, reviewer or case named."""

from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256

from evaluations.blinding.masking import cited_text, masker
from evaluations.blinding.showing import show_case
from evaluations.blinding.values import ShownCase
from evaluations.corpus.flags import Flag, State, flags, severity_of
from evaluations.models import Item, Study
from evaluations.schemes.answers import Span
from evaluations.schemes.decision import TagGate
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


@dataclass(frozen=True)
class Suspect:
    """One thing to check, never sent as it is. Outputs that read the same are one, or their number would show."""

    id: str
    gate: TagGate
    items: list[Item]
    flags: list[Flag]

    @property
    def line(self) -> FlagLine:
        states = {flag.state for flag in self.flags}
        return FlagLine(self.id, self.gate.tag, states.pop() if len(states) == 1 else "waiting")


def suspects(study: Study) -> list[Suspect]:
    """In an order that only the study's secret seed and the texts decide."""
    rules, found = current_rules(study), []
    for gate in rules.gates if rules else ():
        flagged = list(flags(study, gate))
        items = Item.objects.select_related("output", "question").in_bulk([flag.item_id for flag in flagged])
        alike = defaultdict(list)
        for flag in flagged:
            item = items[flag.item_id]
            assert item.output
            judged = item.output.context if item.question.scheme.judges == "retrieval" else item.output.text
            alike[repr((study.seed, gate, item.case_id, item.field, judged))].append(flag)
        found += [
            Suspect(sha256(key.encode()).hexdigest()[:24], gate, [items[flag.item_id] for flag in same], same)
            for key, same in alike.items()
        ]
    return sorted(found, key=lambda suspect: suspect.id)


def show_flag(suspect: Suspect) -> ShownFlag:
    """Callers log the exposure first."""
    item, gate, check = suspect.items[0], suspect.gate, suspect.flags[0].check
    hide = masker(item.study, item.case)
    text = cited_text(item, hide)
    remarks = {
        (answer.reviewer_id, answer.stage): Remark(
            answer.origin,
            severity_of(answer.marks, gate.tag),
            text.to_shown(mark["span"] for mark in answer.marks if mark["tag"] == gate.tag and mark.get("span")),
            hide(answer.note).text,
        )
        for flag in suspect.flags
        for answer in flag.answers
    }
    by_reviewer = {(reviewer, remark) for (reviewer, _), remark in remarks.items()}
    return ShownFlag(
        id=suspect.id,
        tag=gate.tag,
        severity=gate.severity,
        rule=str(gate),
        field=item.field,
        state=suspect.line.state,
        reason=hide(check.reason).text if check else "",
        case=show_case(item.case, item.case.document),
        output=text.text,
        said=tuple(sorted((remark for _, remark in by_reviewer), key=repr)),
    )
