"""How long the waiting work would take with and without `overlap` and stopping. It reads no answer."""

from dataclasses import dataclass
from math import ceil

from evaluations.models import Case, Output, Study
from evaluations.schemes.decision import default_primary
from evaluations.stats.betting import families_to_show
from evaluations.stats.winner import MARGIN, evidence_to_win
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import current_rules

USUAL_OVERLAP = 0.2
# The page states this: the best tool's lead, as a share of the range.
ASSUMED_LEAD = 0.2
# The variance of one family's lead, as in the simulations of docs/methods.md.
RATED, PASSED, PREFERRED = 0.1, 0.4, 0.8


@dataclass(frozen=True)
class Plan:
    """The work under one choice of the two settings. `chosen` marks the study's own."""

    overlap: float
    stop: str
    minutes: int
    chosen: bool


def forecast_plans(study: Study, minutes_left: int) -> list[Plan]:
    """Forecast each choice that could make a difference here. `minutes_left` is to the end, as things stand."""
    protocol, waiting = study.protocol, study.vacant_count / max(study.task_count, 1)
    shares = [1.0] if protocol.reviewers == 1 else [1.0, protocol.overlap if protocol.overlap < 1 else USUAL_OVERLAP]
    stops = {"never": 1.0}
    if needed := _families_to_decide(study):
        families = Case.objects.filter(study=study, exclusion="").values("family").distinct().count()
        stops["when_decided"] = min(needed / max(families * waiting, 1), 1)
    answers = {share: 1 + (protocol.reviewers - 1) * share for share in shares}
    own_share = protocol.overlap if len(shares) > 1 else 1
    own = own_share, protocol.stop if needed else "never"
    return [
        Plan(share, stop, ceil(minutes_left * part * answers[share] / answers[own_share]), (share, stop) == own)
        for stop, part in stops.items()
        for share in shares
    ]


def _families_to_decide(study: Study) -> int | None:
    """The families after which half of such studies have a winner. None where no review could name one."""
    schemes, rules = [each.scheme for each in current_questions(study)], current_rules(study)
    primary = next((each for each in schemes if each.key == rules.primary), None) if rules else default_primary(schemes)
    tools = Output.objects.filter(study=study).order_by().values("tool").distinct().count()
    if primary is None or tools < 2 or study.protocol.reference != "review":
        return None
    variance = PREFERRED if primary.paired else RATED if primary.numeric else PASSED
    return families_to_show(ASSUMED_LEAD - MARGIN, variance, evidence_to_win(tools), 0.5)
