"""Decision rules, costs, the checks of tags, and signed decisions. Each tool's result is in the report's `decision`."""

from dataclasses import dataclass
from datetime import date, datetime

from django.http import FileResponse
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.pagination import Page, single_page
from evaluations.api.reports import Computing
from evaluations.api.routing import as_admin, as_lead, as_viewer, described, read_body, read_query, route
from evaluations.api.schema import FILE
from evaluations.blinding.exposures import is_unblinded, require_unblinded
from evaluations.blinding.flags import FlagLine, ShownFlag
from evaluations.decisions import checks, late_acts, sign_off_status, sign_offs, tag_checks, terms
from evaluations.models import SignOff, Snapshot, Terms
from evaluations.reports.report_jobs import latest_report
from evaluations.schemes.decision import Costs, Rules
from evaluations.schemes.validation import Text
from evaluations.studies.terms import versions


class RulesVersion(BaseModel):
    rules: Rules
    by: str | None
    at: datetime
    after_unblinding: bool


class RecordedRules(BaseModel):
    rules: Rules | None
    history: list[RulesVersion]
    review_overdue_since: date | None
    signed: list[sign_off_status.BlindDecision]


@dataclass(frozen=True)
class SignedDecision:
    number: int
    tool: str | None
    result: str | None
    owner: str
    scope: str
    reason: str
    review_on: date
    signed_by: str
    at: datetime
    report: int
    report_sha256: str
    # Set if the newest report gives the tool another result.
    changed: sign_off_status.Change | None


@dataclass(frozen=True)
class SignedDecisions(Page[SignedDecision]):
    """While `up_to_date` is false, `changed` rests on an older report and a new one is being computed."""

    results: list[SignedDecision]
    up_to_date: bool


class WhichTool(BaseModel):
    tool: Text | None = Field(None, description="By default the newest version, or every tool if there is no baseline.")


@described({200: checks.ReleaseCheck, 202: Computing}, query=[WhichTool])
def check_release(request: Request, slug: str) -> Response:
    """For a viewer or an unblinded admin: a tool against the rules. Ask again while it is 202, with no `error`."""
    reader, tool = as_viewer(request, slug), read_query(request, WhichTool).tool
    now = latest_report(reader)
    checks.choose_tools(reader.study, tool)
    if now.job or not now.snapshot:
        return Response(Computing(fresh=False, error=now.job.error if now.job else ""), status=202)
    return Response(checks.check_release(now.snapshot, tool))


@described({200: RecordedRules})
def get_decision_rules(request: Request, slug: str) -> Response:
    """For leads: the rules in force and every version, oldest first, and when decisions were signed.

    `baseline` is null for anyone but an admin who has unblinded.
    """
    lead = as_lead(request, slug)
    study = lead.study
    history = [
        RulesVersion(
            rules=terms.rules_shown_to(lead, each),
            by=each.reviewer.name if each.reviewer else None,
            at=each.at,
            after_unblinding=each.after_unblinding,
        )
        for each in versions(study, Terms.Kind.RULES)
    ]
    rules = history[-1].rules if history else None
    due, signed = sign_offs.overdue_since(study), sign_off_status.blind_decisions(study)
    return Response(RecordedRules(rules=rules, history=history, review_overdue_since=due, signed=signed))


@described({200: Rules}, Rules)
def record_decision_rules(request: Request, slug: str) -> Response:
    """For admins. Earlier versions are kept, and one recorded after anyone has unblinded is marked so.

    A `baseline` that is left out or null stays as it is, and "" removes it.
    """
    admin = as_admin(request, slug)
    return Response(terms.record_rules(admin, read_body(request, Rules)))


@described({200: Costs})
def get_costs(request: Request, slug: str) -> Response:
    """For an unblinded admin: rates and one-off costs."""
    return Response(terms.costs_of(as_admin(request, slug)))


@described({200: Costs}, Costs)
def record_costs(request: Request, slug: str) -> Response:
    """For an unblinded admin. They replace those entered before."""
    admin = as_admin(request, slug)
    return Response(terms.record_costs(admin, read_body(request, Costs)))


@described({200: Page[FlagLine]})
def list_flags(request: Request, slug: str) -> Response:
    """For leads: the tags that would trip a gate. This opens the results, which is logged."""
    return Response(single_page(tag_checks.flag_lines(as_lead(request, slug))))


@described({200: ShownFlag})
def get_flag(request: Request, slug: str, flag: str) -> Response:
    """For leads: the output and what reviewers said, with no tool named. It ends your blind work in that family."""
    return Response(tag_checks.open_flag(as_lead(request, slug), flag))


@described({201: FlagLine}, tag_checks.NewTagCheck)
def check_flag(request: Request, slug: str, flag: str) -> Response:
    """For leads: confirm the tag, or dismiss it with a reason."""
    lead = as_lead(request, slug)
    return Response(tag_checks.check_flag(lead, flag, read_body(request, tag_checks.NewTagCheck)), status=201)


@described({200: Page[late_acts.LateAct]})
def list_late_acts(request: Request, slug: str) -> Response:
    """For leads: what was changed by someone who had seen results. A verdict must hold without it too."""
    return Response(single_page(late_acts.list_late_acts(as_lead(request, slug))))


@described({204: None})
def redo_act(request: Request, slug: str, act: str) -> Response:
    """For a lead who has seen no tool's results: agree with such an act, so that it counts as made blind."""
    late_acts.redo_act(as_lead(request, slug), act)
    return Response(status=204)


@described({200: SignedDecisions})
def list_decisions(request: Request, slug: str) -> Response:
    """For an unblinded admin: the signed decisions, newest first, each held against the newest report.

    After an addition, and until you unblind again, it has the earlier ones alone, and `up_to_date` is false.
    """
    admin = as_admin(request, slug)
    signed = list(sign_offs.list_sign_offs(admin))
    unblinded = is_unblinded(admin)
    now = latest_report(admin) if signed and unblinded else None
    lines = [_signed(each, now.snapshot if now else None) for each in signed]
    return Response(SignedDecisions(len(lines), None, lines, up_to_date=unblinded and not (now and now.job)))


@described({201: SignedDecision}, sign_offs.Signature)
def sign_decision(request: Request, slug: str) -> Response:
    """For an unblinded admin. 409 if the study has changed since that report."""
    admin = as_admin(request, slug)
    require_unblinded(admin)
    return Response(_signed(sign_offs.sign(admin, read_body(request, sign_offs.Signature))), status=201)


@described({(200, "text/html"): FILE})
def download_decision(request: Request, slug: str, number: int) -> FileResponse:
    """A signed decision with its report, as one file. This is logged."""
    made = sign_offs.download(as_admin(request, slug), number)
    return FileResponse(made.file, as_attachment=True, filename=made.name)


def _signed(decision: SignOff, newest: Snapshot | None = None) -> SignedDecision:
    report = sign_offs.signed_report(decision)
    adopted = sign_offs.adopted_result(decision, report)
    same = ("number", "owner", "scope", "reason", "review_on", "at", "report_sha256")
    return SignedDecision(
        tool=decision.tool or None,
        result=adopted.result if adopted else None,
        signed_by=decision.reviewer.name,
        report=report.number,
        changed=sign_off_status.change_since(decision, newest),
        **{name: getattr(decision, name) for name in same},
    )


urlpatterns = [
    route("studies/<slug:slug>/check", "check", get=check_release),
    route("studies/<slug:slug>/decision/rules", "decision-rules", get=get_decision_rules, put=record_decision_rules),
    route("studies/<slug:slug>/decision/costs", "decision-costs", get=get_costs, put=record_costs),
    route("studies/<slug:slug>/decision/tags", "decision-flags", get=list_flags),
    route("studies/<slug:slug>/decision/tags/<slug:flag>", "decision-flag", get=get_flag, post=check_flag),
    route("studies/<slug:slug>/decision/late-acts", "decision-late-acts", get=list_late_acts),
    route("studies/<slug:slug>/decision/late-acts/<slug:act>", "decision-redo", post=redo_act),
    route("studies/<slug:slug>/decisions", "decisions", get=list_decisions, post=sign_decision),
    route("studies/<slug:slug>/decisions/<int:number>.html", "decision-download", get=download_decision),
]
