"""Records each act that can move a verdict, with the tools whose results its author had seen."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q

from evaluations.models import Act, Answer, Batch, Case, Exposure, Item, Output, Reviewer, Study, Terms
from evaluations.studies.horizons import Horizon, sight_lost_at

Kind = Act.Kind
# The acts that mark the course of a review. The others change something, and can be left out of a verdict.
MILESTONES = (Kind.ADDITION, Kind.CLOSING, Kind.REOPENING)


@dataclass(frozen=True)
class LateChange:
    """What a subject was before the acts made after unblinding, what it is now, and the last of those acts."""

    kind: str
    subject: str
    before: Any
    after: Any
    by: str | None
    at: datetime


@dataclass(frozen=True)
class LateAct:
    """Acts of one kind and author that were made after unblinding, in words. `at` is the last one's time."""

    kind: str
    text: str
    by: str | None
    at: str | None


def record_act(study: Study, author: Reviewer | None, kind: str, changes: Mapping[str, tuple[Any, Any]]) -> None:
    """Store each subject's value before and after.

    Call it in the transaction that makes the change; None is the operator.
    """
    if changes:
        Act.objects.create(study=study, reviewer=author, kind=kind, changes=changes, seen=tools_seen_by(study, author))


def record_milestone(study: Study, author: Reviewer | None, kind: str) -> None:
    """Store a closing or a reopening, with the tools whose results anyone had seen by then."""
    Act.objects.create(study=study, reviewer=author, kind=kind, seen=tools_seen_by_anyone(study))


def record_addition(batch: Batch) -> None:
    """Store how many cases and outputs there were before an import that is still hidden, if results had been seen."""
    study = batch.study
    if seen := tools_seen_by_anyone(study):
        cases, outputs = (model.with_exercises.filter(study=study).count() for model in (Case, Output))
        sizes = {"cases": cases, "outputs": outputs}
        Act.objects.create(study=study, batch=batch, kind=Kind.ADDITION, changes=sizes, seen=seen)


def tools_seen_by(study: Study, author: Reviewer | None) -> list[str]:
    """The tools with an answer or a failed run when this person, or else the operator, could last see unblinded."""
    return sorted(_tools_in_view(study, author.pk if author else None, failures_count=True))


def tools_seen_by_anyone(study: Study) -> list[str]:
    """The tools with an answer when anyone could last see unblinded. Failed runs say nothing of how a review went."""
    viewers = set(Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED).values_list("reviewer", flat=True))
    return sorted({tool for viewer in viewers for tool in _tools_in_view(study, viewer, failures_count=False)})


def late_changes(study: Study, tools: Collection[str] | None = None) -> list[LateChange]:
    """What stands only through acts of people who had seen the results of one of these tools, or else of any.

    A blind act on the same subject clears it, and so does putting it back as it was.
    """
    return _changes_in_force(
        study, lambda at, seen, by: seen is None or bool(seen if tools is None else {*seen} & {*tools})
    )


def changes_after_unblinding(study: Study) -> list[LateChange]:
    """As `late_changes` for models, whose results show at any unblinding: acts of people who had unblinded at all."""
    looks = Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED).order_by("-at")
    first = dict(looks.values_list("reviewer__name", "at"))
    return _changes_in_force(study, lambda at, seen, by: by in first and first[by] < at)


def changes_since(study: Study, moment: datetime) -> list[LateChange]:
    """What has changed since then, whoever changed it."""
    return _changes_in_force(study, lambda at, seen, by: at > moment)


def _changes_in_force(
    study: Study, is_late: Callable[[datetime, list[str] | None, str | None], bool]
) -> list[LateChange]:
    late: dict[tuple[str, str], LateChange] = {}
    for at, kind, changes, seen, by in sorted(_acts(study), key=lambda act: act[0]):
        blind = not is_late(at, seen, by)
        for subject, (before, after) in changes.items():
            earlier = late.pop((kind, subject), None)
            if not blind:
                late[kind, subject] = LateChange(kind, subject, earlier.before if earlier else before, after, by, at)
    return [change for change in late.values() if change.before != change.after]


def group_changes(changes: Iterable[LateChange]) -> list[list[LateChange]]:
    """Group the changes of one author that are said in the same words."""
    groups: dict[tuple[str, str | None], list[LateChange]] = defaultdict(list)
    for change in changes:
        groups[_wording(change), change.by].append(change)
    return list(groups.values())


def describe(changes: Sequence[LateChange]) -> LateAct:
    """One group in words. It names no tool and no case."""
    first, text = changes[0], _wording(changes[0])
    if first.kind in Act.OF_CASES:
        text = text.format(f"{len(changes):,} case{'s' * (len(changes) != 1)}")
    at = max(change.at for change in changes).isoformat(timespec="seconds")
    return LateAct(str(first.kind), text, first.by, at)


def name_acts(acts: Iterable[LateAct]) -> str:
    return " ".join(f"{act.text} ({act.by})." if act.by else f"{act.text}." for act in acts)


def _wording(change: LateChange) -> str:
    before, after = change.before, change.after
    stated = change.kind == Kind.QUESTION and (after or before)
    question = stated["definition"].get("prompt", change.subject) if stated else change.subject
    if change.kind == Kind.QUESTION and before and after and before["version"] == after["version"]:
        was, now = before["definition"], after["definition"]
        settings = [name for name in ("pass", "better", "tolerance", "primary") if was.get(name) != now.get(name)]
        said = "; ".join(f"{name} from {_plain(was.get(name))} to {_plain(now.get(name))}" for name in settings)
        return f"Edited the question “{question}”: {said or 'its wording'}"
    if change.kind == Kind.QUESTION:
        verb = "Added" if before is None else "Removed" if after is None else "Made a new version of"
        return f"{verb} the question “{question}”"
    if change.kind == Kind.PROTOCOL:
        return f"Changed “{change.subject.replace('_', ' ')}” from {_plain(before)} to {_plain(after)}"
    return {
        Kind.EXCLUSION: "Excluded {}" if change.after else "Restored {}",
        Kind.EXERCISE: "Set {} aside for practice or checks" if after else "Took {} back from practice or checks",
        Kind.FAMILY: "Merged {} into another family",
        Kind.DOCUMENT: "Replaced the document of {}",
        Kind.CORRECTION: "Corrected what reviewers see of {}",
        Kind.PREDICTION: "Corrected predictions on {}",
        Kind.UNDO: f"Undid import {change.subject}",
        Kind.SECOND_REVIEW: "Imported more answers than the study asks for on {}",
        Kind.SENT_BACK: "Sent {} back for a second review",
        Kind.DISCARD: f"Discarded the answers of {change.subject}"
        if after
        else f"Counted the answers of {change.subject} again",
        Kind.SEAL: "Sealed a split",
        Kind.RULES: "Changed the decision rules" if change.before else "Recorded the decision rules",
    }[Kind(change.kind)]


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return f"“{', '.join(value)}”"
    return {None: "unset", True: "on", False: "off"}[value] if value is None or isinstance(value, bool) else str(value)


def _acts(study: Study) -> Iterator[tuple[datetime, str, dict[str, Any], list[str] | None, str | None]]:
    """Every act, with the tools that its author had seen.

    Each version of the rules is an act too. One that does not name the tools seen is late for all or for none.
    """
    stored = Act.objects.filter(study=study).exclude(kind__in=MILESTONES).order_by("pk")
    yield from stored.values_list("at", "kind", "changes", "seen", "reviewer__name")
    versions, before = Terms.objects.filter(study=study, kind=Terms.Kind.RULES).order_by("pk"), None
    for at, rules, seen, late, by in versions.values_list(
        "at", "content", "seen", "after_unblinding", "reviewer__name"
    ):
        yield at, Kind.RULES, {"": (before, rules)}, seen if late else [], by
        before = rules


def _tools_in_view(study: Study, viewer: int | None, failures_count: bool) -> Iterator[str]:
    """The tools whose results this viewer has seen.

    A command shows one moment. An admin goes on seeing results until a case or an output is added.
    """
    look = Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED, reviewer=viewer).order_by("pk").last()
    if look is None or look.case_id is None:
        return
    # Undoing an import hides the answers that were seen, and makes nobody blind again.
    looks = Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED, reviewer=viewer, at__lte=OuterRef("at"))
    undone = Act.objects.filter(Exists(looks), study=study, kind=Kind.UNDO).values_list("seen", flat=True)
    known = {tool for seen in undone for tool in seen}
    yield from known
    until = sight_lost_at(study, Horizon(look.case_id, look.newest_output)) if viewer else look.at
    outputs = Output.objects.filter(study=study, case__lte=look.case_id, pk__lte=look.newest_output)
    # What was seen stays seen when it is discarded.
    answers = Answer.with_discarded.filter(at__lt=until) if until else Answer.with_discarded.all()
    shown = [Q(Exists(answers.filter(**{f"item__{side}": OuterRef("pk")}))) for side in ("output", "other")]
    carried = Item.everything.filter(output=OuterRef("pk")).filter(Exists(answers.filter(item=OuterRef("source"))))
    shown.append(Q(Exists(carried)))
    if failures_count:
        shown.append(~Q(error="") & (Q(batch__created_at__lt=until) if until else Q()))
    # An edit waits for this, and holds the study. So each search goes on from the last, and passes the tools found.
    for result in shown:
        with_result, last = outputs.filter(result).order_by("pk").values_list("pk", "tool"), 0
        while found := with_result.filter(pk__gt=last).exclude(tool__in=known).first():
            last, tool = found
            known.add(tool)
            yield tool
