"""A study's latest verdict on whether suggestions help, for a decision to gate on."""

from dataclasses import dataclass

from evaluations.models import Answer, Study, TrialSeat
from evaluations.reports import trial as part
from evaluations.reports.parts import Json
from evaluations.reports.snapshots import read_basis
from evaluations.stats.estimate import Estimate
from evaluations.stats.trial import Verdict
from evaluations.studies.consistency import consistent_view
from evaluations.trials.progress import trials_of


@dataclass(frozen=True)
class TrialVerdict:
    verdict: Verdict
    sentence: str
    provisional: bool
    simulated: bool
    # The model that was tried; None if an imported trial does not say.
    model: str | None
    primary: str
    # In the primary measure, assisted minus search.
    difference: Estimate

    @property
    def shown_to_help(self) -> bool:
        """What a gate should ask: the trial is over, its reviewers were people, and suggestions helped."""
        return self.verdict == "helps" and not self.provisional and not self.simulated


def latest_verdict(study: Study) -> TrialVerdict | None:
    """None if there has been no trial. It scores a model, so callers require unblinding. Call it outside a turn."""
    report: Json = {"trial": None}
    with consistent_view():
        if trial := trials_of(study).first():
            report["trial"] = part.trial_results(trial)
        elif Answer.objects.filter(study=study, stage__in=TrialSeat.Arm.values).exists():
            part.compute(read_basis(study, study.protocol.reference), report)
    if (found := report["trial"]) is None:
        return None
    named = ("verdict", "sentence", "provisional", "simulated", "model", "primary")
    return TrialVerdict(
        **{name: found[name] for name in named}, difference=Estimate(**found["difference"][found["primary"]])
    )
