"""The forms for the decision rules and for the costs."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from pydantic import BaseModel, Field

from evaluations.decisions import terms
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.inputs.refusal_words import say_refusal
from evaluations.models import Reviewer, Role
from evaluations.schemes.decision import DEFAULT_MAX_RATE, Costs, OneOff, Rules, default_primary
from evaluations.schemes.label_words import spoken
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import current_rules
from evaluations.studies.tool_versions import list_tools, read_tool_versions
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import Attempt

RULE_FIELDS = ("primary", "threshold", "gap", "max_drop", "max_failure_rate")
RATES = [name for name in Costs.model_fields if name != "tools"]


class GateFields(BaseModel):
    """Each by question and tag, with a colon between."""

    severities: dict[str, str] = Field(alias="gate:*")
    rates: dict[str, str] = Field(alias="rate:*")


class OneOffFields(BaseModel):
    """Each by tool."""

    integration: dict[str, str] = Field(alias="integration:*")
    training: dict[str, str] = Field(alias="training:*")


@study_page(Role.ADMIN)
@form_page
def rules(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    every = [question.scheme for question in current_questions(admin.study)]
    schemes, attempt = [scheme for scheme in every if scheme.scores_tools], Attempt(request)
    tags = [(scheme.key, tag) for scheme in schemes for tag in scheme.tags]
    tools = list_tools(admin.study) if terms.may_know_tools(admin) else []
    if request.method == "POST":
        form, typed = read_form(request, GateFields), typed_fields(request)
        gates = [
            {"question": key, "tag": tag, "severity": severity, "max_rate": form.rates.get(f"{key}:{tag}", "")}
            for key, tag in tags
            if (severity := form.severities.get(f"{key}:{tag}"))
        ]
        given: dict[str, Any] = {name: typed.get(name, "") for name in RULE_FIELDS}
        given |= {"gates": gates, "trial_must_help": "trial_must_help" in typed, "baseline": typed.get("baseline")}
        # Someone who is not shown the baseline keeps it by leaving its field empty.
        baseline = given["baseline"] if tools else (given["baseline"] or "").strip() or None
        with attempt:
            terms.record_rules(admin, read_form(request, Rules, {"gates": gates, "baseline": baseline}))
            messages.success(request, "The rules are recorded.")
            return redirect("decision", admin.study.slug)
    else:
        marked = default_primary(every)
        given = (current_rules(admin.study) or Rules(primary=marked.key if marked else "")).model_dump()
        given |= {} if tools else {"baseline": None}
    rates = {f"gates.{n}.max_rate": f"Highest rate of “{spoken(gate['tag'])}”" for n, gate in enumerate(given["gates"])}
    chosen = {(gate["question"], gate["tag"]): gate for gate in given["gates"]}
    in_force = read_tool_versions(admin.study).baseline
    context = {
        "given": given | {name: _typed(given[name]) for name in RULE_FIELDS},
        "questions": schemes,
        "tools": tools,
        "baseline": in_force if tools else bool(in_force),
        "tags": [(key, tag, *gate_fields(chosen.get((key, tag)))) for key, tag in tags],
        "late": terms.anyone_has_unblinded(admin.study),
        "refusal": say_refusal(attempt.refusal, rates),
    }
    return attempt.render("decision/rules.html", context)


@study_page(Role.ADMIN)
@form_page
def costs(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    names, attempt = terms.tool_names(admin), Attempt(request)
    if request.method == "POST":
        form, typed = read_form(request, OneOffFields), typed_fields(request)
        tools = {name: {kind: amounts.get(name, "") for kind, amounts in form} for name in names}
        given: dict[str, Any] = {**{name: typed.get(name, "") for name in RATES}, "tools": tools}
        with attempt:
            terms.record_costs(admin, read_form(request, Costs, {"tools": tools}))
            messages.success(request, "The costs are recorded.")
            return redirect("decision", admin.study.slug)
    else:
        given = terms.costs_of(admin).model_dump()
    context = {
        "given": {name: _typed(given[name]) for name in RATES},
        "tools": [
            (name, [(kind, _typed(given["tools"].get(name, {}).get(kind))) for kind in OneOff.model_fields])
            for name in names
        ],
    }
    return attempt.render("decision/costs.html", context)


def gate_fields(gate: dict[str, Any] | None) -> tuple[str, str]:
    """A tag's severity and highest rate, as the form shows them."""
    rate = gate["max_rate"] if gate else DEFAULT_MAX_RATE
    return gate["severity"] if gate else "", f"{100 * rate:.12g}%" if isinstance(rate, float) else rate


def _typed(value: float | str | None) -> str:
    return f"{value:.15g}" if isinstance(value, float) else value or ""


urlpatterns = [
    path("s/<slug:slug>/decision/rules/", rules, name="decision-rules"),
    path("s/<slug:slug>/decision/costs/", costs, name="decision-costs"),
]
