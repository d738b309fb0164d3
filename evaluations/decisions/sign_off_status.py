"""How signed decisions stand today. The records themselves never change."""

from dataclasses import dataclass
from datetime import date, datetime

from evaluations.blinding.exposures import is_unblinded
from evaluations.decisions.sign_offs import adopted_result, signed_report
from evaluations.models import Reviewer, SignOff, Snapshot, Study
from evaluations.reports.reading.reference import choose_source
from evaluations.reports.report import read_report
from evaluations.reports.snapshots import latest_snapshot


@dataclass(frozen=True)
class BlindDecision:
    """What a blind lead may know of a signed decision. What its signer typed may name a tool."""

    number: int
    signed_by: str
    at: datetime
    review_on: date


@dataclass(frozen=True)
class Change:
    """A later report gives the adopted tool another result than the signed one did."""

    report: int
    result: str
    no_longer_passes: bool


def blind_decisions(study: Study) -> list[BlindDecision]:
    """The signed decisions as a blind lead may know them, newest first."""
    signed = SignOff.objects.filter(study=study).order_by("-number")
    return [BlindDecision(*row) for row in signed.values_list("number", "reviewer__name", "at", "review_on")]


def change_since(decision: SignOff, snapshot: Snapshot | None) -> Change | None:
    """How a later report changes the adopted tool's result.

    None if no tool was adopted, the report is not a later one, or it gives the same result.
    """
    if not decision.tool or snapshot is None or snapshot.at <= decision.at:
        return None
    then, now = adopted_result(decision, signed_report(decision)), adopted_result(decision, read_report(snapshot.text))
    was, result = (each.result if each else "lacks_evidence" for each in (then, now))
    return None if result == was else Change(snapshot.number, result, was == "passes")


def no_longer_passes(member: Reviewer) -> bool:
    """Whether the adopted tool has stopped passing, by the newest stored report.

    Always False for someone who is blind.
    """
    study = member.study
    decision = SignOff.objects.filter(study=study).order_by("-number").first() if member.is_admin else None
    if decision is None or not is_unblinded(member):
        return False
    change = change_since(decision, latest_snapshot(study, choose_source(study, None)))
    return bool(change and change.no_longer_passes)
