"""Groups of similar cases as a lead sees them: texts for any lead, keys and splits once unblinded."""

from dataclasses import dataclass
from uuid import UUID

from django.core.paginator import Paginator

from evaluations.audits.results import groups_of
from evaluations.blinding import exposures
from evaluations.blinding.shown_values import excerpt
from evaluations.corpus.chunks import chunks
from evaluations.corpus.texts import case_texts
from evaluations.errors import NotFound
from evaluations.models import Case, Crossing, Dismissal, LookAlikes, Reviewer, Study
from evaluations.stats.shingles import Span, shared_spans

PAGE = 50


@dataclass(frozen=True)
class AlikeCase:
    """`key`, `family` and `split` are None until unblinding."""

    id: UUID
    excerpt: str
    key: str | None
    family: str | None
    split: str | None


@dataclass(frozen=True)
class GroupLine:
    id: UUID
    kind: str
    size: int
    likeness: float
    excerpt: str
    # The splits that its cases are in; None until unblinding.
    splits: list[str] | None


@dataclass(frozen=True)
class GroupPage:
    count: int
    number: int
    pages: int
    lines: list[GroupLine]


@dataclass(frozen=True)
class Side:
    """One of two texts, with the code points at which it has the other's phrases."""

    case: AlikeCase
    text: str
    shared: list[Span]


@dataclass(frozen=True)
class OpenedGroup:
    group: GroupLine
    # Why it was dismissed, which may be empty. None while it is not.
    dismissal: str | None
    # The first PAGE of them.
    members: list[AlikeCase]
    sides: tuple[Side, Side]


@dataclass(frozen=True)
class CrossingLine:
    case: AlikeCase
    overlap: float
    closest: AlikeCase | None


def list_groups(lead: Reviewer, dismissed: bool = False, number: int = 1) -> GroupPage:
    """List a page of look-alike groups: copies first, then the most alike."""
    exposures.log_results_seen(lead)
    unblinded = exposures.is_unblinded(lead)
    page = Paginator(groups_of(lead.study, dismissed).order_by("kind", "-likeness", "uid"), PAGE).get_page(number)
    lines = [_line(each, unblinded) for each in page]
    return GroupPage(page.paginator.count, page.number, page.paginator.num_pages, lines)


def find_group(study: Study, uid: UUID) -> LookAlikes:
    if group := LookAlikes.objects.filter(study=study, uid=uid).first():
        return group
    raise NotFound("The audit has no such group now. It may have been merged.")


def open_group(lead: Reviewer, uid: UUID, beside: UUID | None = None) -> OpenedGroup:
    """The group's first case, beside its closest or another. No label is shown, so nobody is barred."""
    exposures.log_results_seen(lead)
    group, unblinded = find_group(lead.study, uid), exposures.is_unblinded(lead)
    members = _members(group.case_ids[:PAGE], unblinded)
    first, *others = members
    other = next((pk for pk in others if members[pk].id == beside), None) if beside else others[0]
    if other is None:
        raise NotFound("That case is not one of this group's others.")
    exposures.log_look_alikes_seen(lead, [first, other])
    dismissal = Dismissal.objects.filter(study=lead.study, group=uid).values_list("reason", flat=True).first()
    return OpenedGroup(_line(group, unblinded), dismissal, list(members.values()), _sides(members, first, other))


def list_crossings(admin: Reviewer) -> list[CrossingLine]:
    """The PAGE cases that share most with another split. The audit's JSON has them all."""
    exposures.require_unblinded(admin)
    crossings = Crossing.objects.filter(study=admin.study).order_by("-overlap", "case")[:PAGE]
    members = _members([pk for each in crossings for pk in (each.case_id, each.partner_id) if pk], unblinded=True)
    return [CrossingLine(members[each.case_id], each.overlap, members.get(each.partner_id or 0)) for each in crossings]


def open_crossing(admin: Reviewer, case: UUID) -> tuple[Side, Side]:
    exposures.require_unblinded(admin)
    crossing = Crossing.objects.filter(study=admin.study, case__uid=case).first()
    if crossing is None or crossing.partner_id is None:
        raise NotFound("The audit has no text from another split to show beside this case.")
    pair = [crossing.case_id, crossing.partner_id]
    return _sides(_members(pair, unblinded=True), *pair)


def _line(group: LookAlikes, unblinded: bool) -> GroupLine:
    [first] = _members(group.case_ids[:1], unblinded).values()
    splits: set[str] = set()
    for chunk in chunks(group.case_ids if unblinded else ()):
        splits.update(Case.objects.filter(pk__in=chunk).exclude(split="").values_list("split", flat=True))
    shown = sorted(splits) if unblinded else None
    return GroupLine(group.uid, group.kind, group.size, group.likeness, first.excerpt, shown)


def _members(case_ids: list[int], unblinded: bool) -> dict[int, AlikeCase]:
    # One may have become a practice or check case since the audit.
    cases = Case.with_exercises.filter(pk__in=case_ids).annotate(opening=excerpt())
    found = {
        pk: AlikeCase(uid, opening, *(hidden if unblinded else (None, None, None)))
        for pk, uid, opening, *hidden in cases.values_list("pk", "uid", "opening", "key", "family", "split")
    }
    return {pk: found[pk] for pk in case_ids}


def _sides(members: dict[int, AlikeCase], first: int, second: int) -> tuple[Side, Side]:
    one, other = case_texts([first, second])
    ours, theirs = shared_spans(one, other)
    return Side(members[first], one, ours), Side(members[second], other, theirs)
