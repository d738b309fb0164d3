"""The winner on the primary question, or what it would take to have one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evaluations.models import Event, Exposure
from evaluations.reports.reading.columns import integers
from evaluations.reports.reading.rows import Rows
from evaluations.reports.sections.tools.changes import score_both
from evaluations.reports.sections.tools.figures import (
    EarlierVerdict,
    MoreCases,
    RestsOn,
    ToolVerdict,
    WhoWins,
    WinnerMoved,
)
from evaluations.reports.sections.tools.gradebook import Gradebook
from evaluations.reports.sections.tools.late_acts import WithoutLateActs
from evaluations.stats.clusters import MIN_FAMILIES, Ints, group
from evaluations.stats.table import Evidence
from evaluations.stats.winner import ASSUMED_GAP, Outcome, Pair, decide_winner, more_families
from evaluations.studies.events import EventKey

NO_PRIMARY = "No winner: no question that scores the tools is primary, and only a primary question can name one."


@dataclass(frozen=True)
class ToolContest:
    """The compared pairs of tools on one question. `gap` is the lead that matters, as a share of the range."""

    leads: dict[tuple[str, str], Evidence]
    gap: float
    outcome: Outcome


def contest(gradebook: Gradebook, key: str, book_of: Callable[[str, str], Gradebook] | None = None) -> ToolContest:
    """Judge the compared pairs. `book_of` may give a pair another gradebook, which is read on its own primary."""
    tools, rules, leads = gradebook.outputs.tools, gradebook.rules, {}
    for pair in ((tools[a], tools[b]) for a, b in gradebook.pairs):
        book = book_of(*pair) if book_of else gradebook
        if (own := key if book is gradebook else book.primary[0]) and {*pair} <= {*book.outputs.tools}:
            leads[pair] = book.of_pair(own, *map(book.outputs.tools.index, pair))
    gap = rules.gap / abs(gradebook.grades(key).units.step) if rules and rules.gap else ASSUMED_GAP
    joined = {name: gradebook.versions.round_of(name) for name in tools}
    outcome = decide_winner(leads, gap, joined, lambda *both: gradebook.of_pair(key, *map(tools.index, both)).planned)
    return ToolContest(leads, gap, outcome)


def verdict(
    gradebook: Gradebook, late: dict[str, WithoutLateActs | None], primary_edited: bool
) -> tuple[ToolVerdict, Outcome]:
    """Give the verdict, and the outcome that is left once the acts made after unblinding are allowed for."""
    key = gradebook.primary[0]
    primary = contest(gradebook, key) if key else None
    found = outcome = blind = primary.outcome if primary else Outcome((), reason=NO_PRIMARY)
    late_acts = None
    # What is late for the newest tools is late for the first too.
    if widest := next(filter(None, late.values()), None):
        blind = _blind_outcome({name: each.gradebook if each else gradebook for name, each in late.items()})
        outcome = _agreed(found, blind)
        if _says(found) != _says(blind):
            late_acts = WinnerMoved(acts=widest.acts, with_acts=_says(found), without=_says(blind))
    return ToolVerdict(
        state=outcome.state,
        winner=outcome.winner,
        reason=outcome.reason,
        rests_on=_rests_on(gradebook, key, primary) if key and primary and outcome.winner else None,
        more_cases=_more_cases(gradebook, key, primary) if key and primary and not late_acts else None,
        late_acts=late_acts,
        earlier=[EarlierVerdict(tools=list(tools), **dict(_says(each))) for tools, each in outcome.earlier.items()],
        winner_before_late_rulings=blind.winner,
        primary_edited_after_unblinding=primary_edited,
    ), outcome


def _blind_outcome(books: dict[str, Gradebook]) -> Outcome:
    """Judge each pair from the gradebook of its later tool. `books` is in the order in which the tools came."""
    order, newest = list(books), list(books.values())[-1]
    if (key := newest.primary[0]) is None:
        return Outcome(())
    return contest(
        newest, key, lambda *pair: books[max(pair, key=lambda name: order.index(name) if name in books else -1)]
    ).outcome


def read_rounds(rows: Rows) -> Ints:
    """Each case's round, from 0. A new one starts with the first case added after someone unblinded."""
    seen = Exposure.objects.filter(study=rows.study, kind=Exposure.Kind.UNBLINDED).exclude(case=None)
    return np.searchsorted(np.unique(integers(list(seen.values_list("case", flat=True)))), rows.cases.id)


def _says(outcome: Outcome) -> WhoWins:
    return WhoWins(state=outcome.state, winner=outcome.winner)


def _agreed(found: Outcome, blind: Outcome) -> Outcome:
    """What holds both with and without the late acts."""
    won = {(frozenset((pair.first, pair.second)), pair.winner) for pair in blind.pairs}
    pairs = tuple(
        pair
        if pair.winner is None or (frozenset((pair.first, pair.second)), pair.winner) in won
        else replace(pair, winner=None, proof=None, failed="after_unblinding")
        for pair in found.pairs
    )
    close = [{pair.first, pair.second} for pair in blind.pairs if pair.close]
    pairs = tuple(replace(pair, close=pair.close and {pair.first, pair.second} in close) for pair in pairs)
    earlier = {tools: _agreed(each, blind.earlier.get(tools, Outcome(()))) for tools, each in found.earlier.items()}
    if _says(found) == _says(blind):
        return replace(found, pairs=pairs, earlier=earlier)
    now, without = (
        f"{each.winner} wins" if each.winner else "they are too close to matter" if each.close else "there is none"
        for each in (found, blind)
    )
    reason = f"No winner: it depends on what was done after unblinding. With those acts {now}; without them {without}."
    return Outcome(pairs, reason=reason, earlier=earlier)


def _rests_on(gradebook: Gradebook, key: str, primary: ToolContest) -> RestsOn:
    """How the winner beat its closest rival, with both tools' scores on the cases that they shared by then."""
    winner, tools = primary.outcome.winner, gradebook.outputs.tools
    won = [(pair, pair.proof) for pair in primary.outcome.pairs if pair.proof and pair.winner == winner]
    pair, proof = min(won, key=lambda each: abs(each[0].difference.value or 0))
    leads, sides = primary.leads[pair.first, pair.second], [tools.index(pair.first), tools.index(pair.second)]
    added = leads.planned.case[leads.planned.round > proof.round]
    shared, grades = leads.shown.where(~np.isin(leads.shown.case, added)), gradebook.shown(key, *sides)
    return RestsOn(
        method=proof.method,
        cases=len(proof.cases),
        families=proof.families,
        added_since=len(added),
        shared_cases=len(shared),
        scores=dict(zip((pair.first, pair.second), score_both(grades, shared, *sides), strict=True)),
    )


def _more_cases(gradebook: Gradebook, key: str, primary: ToolContest) -> MoreCases | None:
    """Enough for each pair that the leading tool has not won, or None if only unknown results are in the way.

    `families` and `cases` are None if no practical number would do. `planned` is false for the bare minimum.
    """
    outcome, grades = primary.outcome, gradebook.grades(key)
    if not outcome.unwon or outcome.failed == "pending":
        return None
    planned = all(pair.difference.families >= MIN_FAMILIES for pair in outcome.unwon)
    assumed = not (gradebook.rules and gradebook.rules.gap)
    gap = round(primary.gap * abs(grades.units.step), 12)
    families = cases = 0
    for pair in outcome.unwon:
        more = more_families(outcome, pair, primary.gap) if planned else MIN_FAMILIES - pair.difference.families
        if more is None:
            return MoreCases(gap=gap, assumed=assumed, planned=planned, families=None, cases=None)
        families_each, cases_each = _cost_of_a_shared_family(primary, pair, grades.board.votes)
        families, cases = max(families, math.ceil(more * families_each)), max(cases, math.ceil(more * cases_each))
    return MoreCases(gap=gap, assumed=assumed, planned=planned, families=families, cases=cases)


def _cost_of_a_shared_family(primary: ToolContest, pair: Pair, votes: bool) -> tuple[float, float]:
    """The new families and cases that add one family to a pair. Among many tools, two meet in only some votes."""
    shared = pair.difference
    if not shared.families:
        return 1, 1
    if not votes:
        return 1, shared.n / shared.families
    voted = [each.shown.known() for each in primary.leads.values()]
    families, cases = (len(group(np.concatenate([getattr(each, by) for each in voted]))) for by in ("family", "case"))
    return families / shared.families, cases / shared.families


def edited_after_unblinding(rows: Rows, key: str) -> bool:
    """Say whether a question was edited after the first unblinding.

    Which question is primary, what passes and the tolerance can all be edited without reopening any item.
    """
    first = Exposure.objects.filter(study=rows.study, kind=Exposure.Kind.UNBLINDED).order_by("at").first()
    edits = Event.objects.filter(study=rows.study, action=EventKey.QUESTION_CHANGED, detail__question=key)
    return first is not None and edits.filter(at__gt=first.at).exists()
