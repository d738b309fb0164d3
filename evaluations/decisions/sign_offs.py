"""Signing a decision, and the signed record as one file."""

import io
from base64 import b64encode
from datetime import date
from hashlib import sha256
from typing import Annotated

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone
from pydantic import Field, StringConstraints

from evaluations.access.scope import require_role
from evaluations.blinding.exposures import earlier_sight, require_unblinded
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.models import Exposure, Reviewer, Role, SignOff, Snapshot, Study
from evaluations.reports import downloads
from evaluations.reports.layout import file_context
from evaluations.reports.pruning import keep_snapshot
from evaluations.reports.report import Report, read_report
from evaluations.reports.sections.scorers.findings import ONLY_A_SAMPLE
from evaluations.reports.sections.tools.figures import Decision, ToolResult
from evaluations.reports.snapshots import is_fresh, numbered_snapshot
from evaluations.schemes.answers import Note
from evaluations.schemes.validation import Strict, Text
from evaluations.studies.backlog import is_half_applied
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import study_transaction

NO_RULES = "This study has no decision rules. Record them under Decision, or under [decision] in study.toml."


class Signature(Strict):
    report: int = Field(ge=1, lt=2**31, description="The number of the report that is signed. It must be up to date.")
    tool: Text | None = Field(description="The tool to adopt, or null to adopt none.")
    owner: Annotated[Text, StringConstraints(max_length=150)]
    scope: Note
    review_on: date
    reason: Note = Field("", description="Needed to adopt a tool that does not pass.")


def signed_report(signed: SignOff) -> Report:
    return read_report(signed.report_text)


def adopted_result(signed: SignOff, report: Report) -> ToolResult | None:
    """Give what a report's rules make of the tool that was adopted, if one was and the report has it."""
    return report.decision.tools.get(signed.tool) if report.decision else None


def decision_in(snapshot: Snapshot) -> Decision:
    """Each tool's result under the rules, or a refusal that says why the report has none."""
    report = read_report(snapshot.text)
    if report.decision:
        return report.decision
    if report.comparison:
        raise Invalid(NO_RULES)
    if any(section.sample for section in report.scorers.values()):
        raise Invalid(f"No tool can be held against the rules: {ONLY_A_SAMPLE}.")
    raise Invalid("No tool can be held against the rules: the study has no outputs, or no question that scores them.")


def sign(admin: Reviewer, signature: Signature) -> SignOff:
    """Store a signed decision. Signing the same thing again gives the record that is there."""
    study = admin.study
    with study_transaction(study):
        require_unblinded(admin)
        snapshot = numbered_snapshot(admin, signature.report)
        decision = decision_in(snapshot)
        if snapshot.opening_id:
            raise Invalid("A report on sealed splits cannot be signed, since every admin could then read it.")
        if not is_fresh(snapshot, study) or is_half_applied(study):
            raise Conflict(f"The study has changed since report {snapshot.number}. Read the new one, then sign.")
        if problems := _problems(signature, decision.tools):
            raise Invalid(problems)
        said = {name: (getattr(signature, name) or "").strip() for name in ("owner", "scope", "reason")} | {
            "tool": signature.tool or "",
            "review_on": signature.review_on,
            "reviewer": admin,
            "report_sha256": sha256(snapshot.text.encode()).hexdigest(),
        }
        keep_snapshot(snapshot)
        last = list_sign_offs(admin).first()
        if last and all(getattr(last, name) == value for name, value in said.items()):
            return last
        number = last.number + 1 if last else 1
        emit(study, admin, EventKey.DECISION_SIGNED, number=number)
        return SignOff.objects.create(study=study, number=number, report_text=snapshot.text, **said)


def list_sign_offs(admin: Reviewer) -> QuerySet[SignOff]:
    """The signed decisions, newest first. The newest is in force.

    An admin who has not unblinded since the last addition gets those whose signer had seen no more than they have.
    """
    require_role(admin, Role.ADMIN)
    signed = SignOff.objects.filter(study=admin.study).select_related("reviewer").order_by("-number")
    if reach := earlier_sight(admin):
        looks = Exposure.objects.filter(
            study=admin.study, reviewer=OuterRef("reviewer"), kind=Exposure.Kind.UNBLINDED, at__lte=OuterRef("at")
        )
        further = looks.filter(Q(case__gt=reach.case) | Q(newest_output__gt=reach.output))
        return signed.filter(Exists(looks), ~Exists(further))
    return signed


def download(admin: Reviewer, number: int) -> downloads.Download:
    decision = list_sign_offs(admin).filter(number=number).first()
    if decision is None:
        require_unblinded(admin)
        raise NotFound(f"This study has no signed decision {number}.")
    context = file_context(signed_report(decision)) | {"signed": decision}
    context["encoded"] = b64encode(decision.report_text.encode()).decode()
    file = io.BytesIO(render_to_string("decision/file.html", context).encode())
    emit(admin.study, admin, EventKey.DECISION_DOWNLOADED, number=number)
    return downloads.Download(f"{admin.study.slug}-decision-{number}.html", file)


def overdue_since(study: Study) -> date | None:
    """The re-evaluation date of the decision in force, once it has come. It says nothing of any tool."""
    due = SignOff.objects.filter(study=study).order_by("-number").values_list("review_on", flat=True).first()
    return due if due and due <= timezone.localdate() else None


def _problems(signature: Signature, tools: dict[str, ToolResult]) -> list[Problem]:
    tool = signature.tool
    against_rules = tool in tools and tools[tool].result != "passes"
    causes = {
        "tool": tool and tool not in tools and f'report {signature.report} has no tool "{tool}"',
        "owner": not signature.owner.strip() and "name the person who owns this decision",
        "scope": not signature.scope.strip() and "say which uses the decision covers",
        "review_on": signature.review_on < timezone.localdate() and "the re-evaluation date has passed",
        "reason": against_rules and not signature.reason.strip() and f"{tool} does not pass; say why you adopt it",
    }
    return [Problem(cause, field=field) for field, cause in causes.items() if cause]
