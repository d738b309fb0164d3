"""What a trial's reviewer is given beside the document, from what the trial froze when it started."""

from collections.abc import Mapping

from evaluations.blinding.suggestions import as_spans, inexact_quotes
from evaluations.blinding.values import FoundPassage, Reveal, Suggestion
from evaluations.models import Item, Study, Task, Trial, TrialItem, TrialSeat
from evaluations.schemes.answers import Address
from evaluations.schemes.questions import Scheme


def trial_seat(task: Task) -> TrialSeat | None:
    if task.purpose != Task.Purpose.TRIAL:
        return None
    return TrialSeat.objects.select_related("trial").get(task=task)


def is_assisted(study: Study, seat: TrialSeat) -> bool:
    return seat.arm == TrialSeat.Arm.ASSISTED and study.protocol.suggestions != "never"


def assisted_from_the_start(study: Study, seat: TrialSeat) -> bool:
    return is_assisted(study, seat) and seat.trial.timing == Trial.Timing.START


def build_aids(
    seat: TrialSeat, items: Mapping[Address, list[Item]], schemes: Mapping[str, Scheme], suggesting: bool
) -> Reveal:
    """The retrieved passages, with the suggestions if `suggesting`. A seat in the search arm never has any."""
    rows = TrialItem.objects.filter(trial=seat.trial_id, item__in=[item for group in items.values() for item in group])
    passages = dict(rows.values_list("item", "passages"))
    found = {
        FoundPassage(key, *passage): None for (key, _, _), group in items.items() for passage in passages[group[0].pk]
    }
    if not (suggesting and seat.arm == TrialSeat.Arm.ASSISTED):
        return Reveal((), tuple(found))
    suggested = {row.item_id: row for row in rows.exclude(suggestion="")}
    suggestions = []
    for (key, slot, field), group in items.items():
        if row := next((suggested[item.pk] for item in group if item.pk in suggested), None):
            said = schemes[key].typed(row.suggestion), as_spans(row.spans), row.rationale, inexact_quotes(row.quotes)
            suggestions.append(Suggestion(key, slot or None, field or None, *said))
    return Reveal(tuple(suggestions), tuple(found))


def in_search_arm(reviewer_id: int, family: str) -> bool:
    """Whether a reviewer has met this family in a trial's search arm, or is due to."""
    seats = TrialSeat.objects.filter(reviewer=reviewer_id, case__family=family, arm=TrialSeat.Arm.SEARCH)
    return seats.exclude(task=None).exists()
