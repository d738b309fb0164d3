"""The forms for the decision rules and for the costs."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from evaluations.decisions import terms
from evaluations.errors import Invalid
from evaluations.models import Reviewer, Role
from evaluations.schemes.decision import DEFAULT_MAX_RATE, Costs, OneOff, Rules, default_primary
from evaluations.schemes.validation import validated
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import current_rules
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page

RULE_FIELDS = ("primary", "threshold", "gap", "max_failure_rate")
LABELS = {
    "primary": "Primary question",
    "threshold": "Minimum score",
    "gap": "The gap that matters",
    "max_failure_rate": "Highest share of failed runs",
    "hourly_rate": "Cost of an hour of review or rework",
    "minor_edit_minutes": "Minutes for a minor edit",
    "rewrite_minutes": "Minutes for a rewrite",
    "volume": "Runs to spread one-off costs over",
}
RATES = [name for name in Costs.model_fields if name != "tools"]


@study_page(Role.ADMIN)
@form_page
def rules(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    every = [question.scheme for question in current_questions(admin.study)]
    schemes, refusal = [scheme for scheme in every if scheme.scores_tools], None
    tags = [(scheme.key, tag) for scheme in schemes for tag in scheme.tags]
    if request.method == "POST":
        given: dict[str, Any] = {name: request.POST.get(name, "") for name in RULE_FIELDS}
        given["trial_must_help"] = "trial_must_help" in request.POST
        given["gates"] = [
            {"question": key, "tag": tag, "severity": severity, "max_rate": request.POST.get(f"rate:{key}:{tag}", "")}
            for key, tag in tags
            if (severity := request.POST.get(f"gate:{key}:{tag}"))
        ]
        try:
            terms.record_rules(admin, validated(Rules, given))
        except Invalid as error:
            rates = {
                f"gates.{number}.max_rate": f"Highest rate of “{gate['tag']}”"
                for number, gate in enumerate(given["gates"])
            }
            refusal = _in_the_forms_words(error, LABELS | rates)
        else:
            messages.success(request, "The rules are recorded.")
            return redirect("decision", admin.study.slug)
    else:
        marked = default_primary(every)
        given = (current_rules(admin.study) or Rules(primary=marked.key if marked else "")).model_dump()
    chosen = {(gate["question"], gate["tag"]): gate for gate in given["gates"]}
    context = {
        "given": given | {name: _typed(given[name]) for name in RULE_FIELDS},
        "questions": schemes,
        "tags": [(key, tag, *gate_fields(chosen.get((key, tag)))) for key, tag in tags],
        "late": terms.anyone_has_unblinded(admin.study),
        "refusal": refusal,
    }
    return render(request, "decision/rules.html", context, status=400 if refusal else 200)


@study_page(Role.ADMIN)
@form_page
def costs(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    names, refusal = terms.tool_names(admin), None
    if request.method == "POST":
        given: dict[str, Any] = {name: request.POST.get(name, "") for name in RATES}
        given["tools"] = {
            name: {kind: request.POST.get(f"{kind}:{name}", "") for kind in OneOff.model_fields} for name in names
        }
        try:
            terms.record_costs(admin, validated(Costs, given))
        except Invalid as error:
            refusal = _in_the_forms_words(error)
        else:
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
        "refusal": refusal,
    }
    return render(request, "decision/costs.html", context, status=400 if refusal else 200)


def gate_fields(gate: dict[str, Any] | None) -> tuple[str, str]:
    """A tag's severity and highest rate, as the form shows them."""
    rate = gate["max_rate"] if gate else DEFAULT_MAX_RATE
    return gate["severity"] if gate else "", f"{100 * rate:.12g}%" if isinstance(rate, float) else rate


def _in_the_forms_words(error: Invalid, labels: dict[str, str] = LABELS) -> str:
    return str(Invalid(replace(each, field=labels.get(each.field, each.field)) for each in error.problems))


def _typed(value: float | str | None) -> str:
    return f"{value:.15g}" if isinstance(value, float) else value or ""


urlpatterns = [
    path("s/<slug:slug>/decision/rules/", rules, name="decision-rules"),
    path("s/<slug:slug>/decision/costs/", costs, name="decision-costs"),
]
