"""Every form and API route that edits stored values, with the values that it must not overwrite unseen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django import forms

from evaluations.audits.mappings import find_mapping
from evaluations.blinding import exposures
from evaluations.blinding.flags import flag_groups
from evaluations.decisions.terms import costs_of, rules_shown_to
from evaluations.editing.members import member_named, members
from evaluations.editing.protocol import editable_protocol
from evaluations.errors import Forbidden
from evaluations.models import Question, Reviewer, Role, Terms
from evaluations.schemes.label_words import SETTING_WORDS
from evaluations.studies.events import EventKey
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import versions
from evaluations.team.allocation import team_rules
from evaluations.web.decision_terms import RULE_FIELDS, gate_fields
from evaluations.web.setup_forms import GuidanceForm, QuestionForm, RulesForm

# The parts of the address and, for a page, the fields of its query and form.
Parts = Mapping[str, Any]
Reader = Callable[[Reviewer, Parts], dict[str, Any]]


@dataclass(frozen=True)
class Edit:
    """Stored values, the routes that show them and the routes that save them."""

    name: str
    subject: str
    # With none, it is about one row of a table, whose form has `{% seen %}`.
    shown_on: tuple[str, ...]
    saved_by: tuple[str, ...]
    # The log's lines that tell who changed them. Without `read`, any new one outdates the form.
    actions: tuple[EventKey, ...]
    # Gives the values, each under the name of the form's field for it. It raises for someone who may not see them.
    read: Reader | None = None
    # Gives what those lines' details must hold.
    about: Reader = lambda member, parts: {}
    role: str = Role.ADMIN
    # Whether a save leaves alone the values that it does not send.
    partial: bool = False
    # For a `PUT` that replaces more than its sender means to change: what the details of the lines that it undoes hold.
    replaces: Reader | None = None
    # Only a send by the button of this name is a save.
    button: str = ""
    # The page that shows them as they are now, if `shown_on` does not say.
    reopen: str = ""
    fields: Mapping[str, forms.Field] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    # By value: a field whose answer is void once that value has changed, and the template that asks for it again.
    asks_again: Mapping[str, tuple[str, str]] = field(default_factory=dict)


def _review_rules(admin: Reviewer, _: Parts) -> dict[str, Any]:
    return {name: value for name, value in editable_protocol(admin).items() if name in RulesForm.base_fields}


def _guidance(admin: Reviewer, _: Parts) -> dict[str, Any]:
    stored = editable_protocol(admin)
    return {"guidance": stored["guidance"], "examples": [" · ".join(each.values()) for each in stored["examples"]]}


def _question_at(admin: Reviewer, parts: Parts) -> Question | None:
    return next((each for each in current_questions(admin.study) if each.position == parts["number"]), None)


def _question(admin: Reviewer, parts: Parts) -> dict[str, Any]:
    found = _question_at(admin, parts)
    return found.scheme.definition() | {"version": found.version} if found else {}


def _question_key(admin: Reviewer, parts: Parts) -> dict[str, Any]:
    found = _question_at(admin, parts)
    return {"question": found.key} if found else {}


def _questions(admin: Reviewer, _: Parts) -> dict[str, Any]:
    return {"questions": [(each.version, each.scheme.definition()) for each in current_questions(admin.study)]}


def _masking(admin: Reviewer, _: Parts) -> dict[str, Any]:
    return admin.study.protocol.masking.model_dump()


def _decision_rules(member: Reviewer, _: Parts) -> dict[str, Any]:
    newest = versions(member.study, Terms.Kind.RULES).last()
    return rules_shown_to(member, newest).model_dump(mode="json") if newest else {}


def _decision_rules_by_field(admin: Reviewer, parts: Parts) -> dict[str, Any]:
    rules = _decision_rules(admin, parts)
    values = {name: rules.get(name) for name in RULE_FIELDS} | {"trial_must_help": bool(rules.get("trial_must_help"))}
    values["baseline"] = rules.get("baseline")
    gates = {(gate["question"], gate["tag"]): gate for gate in rules.get("gates", ())}
    for scheme in (question.scheme for question in current_questions(admin.study)):
        for tag in scheme.tags:
            severity, rate = gate_fields(gates.get((scheme.key, tag)))
            values |= {f"gate:{scheme.key}:{tag}": severity, f"rate:{scheme.key}:{tag}": rate}
    return values


def _costs(admin: Reviewer, _: Parts) -> dict[str, Any]:
    return costs_of(admin).model_dump(mode="json")


def _costs_by_field(admin: Reviewer, parts: Parts) -> dict[str, Any]:
    values = _costs(admin, parts)
    tools = values.pop("tools")
    return values | {f"{kind}:{tool}": cost for tool, costs in tools.items() for kind, cost in costs.items()}


def _team_rules(lead: Reviewer, _: Parts) -> dict[str, Any]:
    return team_rules(lead).model_dump(mode="json")


def _quota(lead: Reviewer, parts: Parts) -> dict[str, Any]:
    return {"quota": member_named(lead.study, parts.get("name", "")).quota}


def _quotas(lead: Reviewer, _: Parts) -> dict[str, Any]:
    return {"quotas": list(members(lead.study).exclude(quota=None).values_list("name", "quota"))}


def _member(admin: Reviewer, parts: Parts) -> dict[str, Any]:
    member = member_named(admin.study, parts.get("name", ""))
    return {"role": member.role, "active": "yes" if member.active else "no"}


def _members(lead: Reviewer, _: Parts) -> dict[str, Any]:
    return {"members": list(members(lead.study).values_list("name", "role", "active"))}


def _state(admin: Reviewer, _: Parts) -> dict[str, Any]:
    return {"state": admin.study.state}


def _suggester(admin: Reviewer, _: Parts) -> dict[str, Any]:
    exposures.require_unblinded(admin)
    return {"model": admin.study.protocol.suggest_from}


def _tag_check(lead: Reviewer, parts: Parts) -> dict[str, Any]:
    _require_results(lead)
    state = next((each.line.state for each in flag_groups(lead.study) if each.id == parts["flag"]), "")
    return {"word": {"confirmed": "confirm", "dismissed": "dismiss"}.get(state)}


def _example_verdict(lead: Reviewer, parts: Parts) -> dict[str, Any]:
    _require_results(lead)
    examples = dict(enumerate(find_mapping(lead.study, parts["mapping"]).examples, 1))
    return {"holds": {True: "yes", False: "no", None: ""}[examples.get(parts["number"], {}).get("holds")]}


def _require_results(lead: Reviewer) -> None:
    if not exposures.results_are_open(lead):
        raise Forbidden("Open the results first.")


def _named(_: Reviewer, parts: Parts) -> dict[str, Any]:
    return {"name": parts.get("name", "")}


def _whole(member: Reviewer, parts: Parts) -> dict[str, Any]:
    return {}


def _terms(kind: str) -> Reader:
    return lambda member, parts: {"terms": kind}


PROTOCOL = (EventKey.PROTOCOL_CHANGED, EventKey.SUGGESTIONS_CHOSEN)
QUESTIONS = (EventKey.QUESTION_ADDED, EventKey.QUESTION_CHANGED, EventKey.QUESTION_REMOVED)
TERMS = (EventKey.DECISION_TERMS_CHANGED,)
MEMBERS = (EventKey.MEMBER_SET, EventKey.MEMBER_DEACTIVATED)
TEAM_RULES = (EventKey.TEAM_RULES_CHANGED, EventKey.DUE_DATE_SET)
JOIN_LINKS = (EventKey.JOIN_LINK_CHANGED,)
SAMPLE = (EventKey.SAMPLE_DRAWN, EventKey.SAMPLE_DROPPED)
STATES = (
    EventKey.STUDY_LAUNCHED,
    EventKey.STUDY_PAUSED,
    EventKey.STUDY_RESUMED,
    EventKey.STUDY_CLOSED,
    EventKey.STUDY_REOPENED,
)


def _page(route: str, subject: str, actions: tuple[EventKey, ...], read: Reader | None = None, **rest: Any) -> Edit:
    """A route that shows the values and saves them too."""
    return Edit(route, subject, (route,), (route,), actions, read, **rest)


EDITS = (
    _page("setup-rules", "the review rules", PROTOCOL, _review_rules, fields=RulesForm.base_fields),
    _page("setup-guidance", "the guidance", PROTOCOL, _guidance, fields=GuidanceForm.base_fields),
    Edit(
        "question",
        "this question",
        ("setup-question",),
        ("setup-question", "setup-question-remove"),
        QUESTIONS,
        _question,
        _question_key,
        reopen="setup",
        fields=QuestionForm().fields,
        asks_again={"version": ("change", "setup/new_version.html")},
    ),
    Edit("state", "the study's state", ("setup",), ("setup-state",), STATES, _state),
    _page("masking", "the hidden names", (EventKey.MASKING_CHANGED,), _masking, labels={"ordinary": "Ordinary words"}),
    _page(
        "decision-rules",
        "the decision rules",
        TERMS,
        _decision_rules_by_field,
        about=_terms("rules"),
        labels=SETTING_WORDS,
    ),
    _page("decision-costs", "the costs", TERMS, _costs_by_field, about=_terms("costs"), labels=SETTING_WORDS),
    _page("decision-flag", "the check of this tag", (), _tag_check, role=Role.LEAD, labels={"word": "The check"}),
    Edit("signed", "the signed decision", ("decision",), ("decision-sign",), (EventKey.DECISION_SIGNED,)),
    Edit(
        "team",
        "the team's rules",
        ("people-progress", "people-exercises"),
        ("people-rules",),
        TEAM_RULES,
        _team_rules,
        partial=True,
    ),
    Edit(
        "quota",
        "the quota",
        (),
        ("people-quota",),
        (EventKey.QUOTA_SET,),
        _quota,
        _named,
        role=Role.LEAD,
        reopen="people-progress",
    ),
    Edit("join-links", "the join links", ("people-workers",), ("people-join-link",), JOIN_LINKS),
    Edit("member", "the membership", (), ("people-change",), MEMBERS, _member, _named, reopen="people"),
    Edit(
        "scorers",
        "the scorers",
        ("scorers",),
        ("scorers-act",),
        (EventKey.SCORER_DEFINED, EventKey.SCORER_REMOVED),
        button="discard",
    ),
    Edit("sample", "the sample", ("scorers",), ("scorers-draw", "scorers-drop"), SAMPLE),
    Edit("splits", "the splits", ("audit-splits",), ("audit-splits-save",), (EventKey.SPLITS_MADE,)),
    Edit("suggester", "whose suggestions show", ("audit-baseline",), ("audit-baseline-suggest",), PROTOCOL, _suggester),
    Edit(
        "seal",
        "what is sealed",
        ("audit-seal",),
        ("audit-seal-open", "audit-seal-lift"),
        (EventKey.SPLIT_SEALED, EventKey.SEAL_LIFTED),
    ),
    _page(
        "audit-mapping-new",
        "this question's mappings",
        (EventKey.MAPPING_WRITTEN, EventKey.MAPPING_APPROVED),
        about=lambda lead, parts: {"source": parts.get("source", "")},
        role=Role.LEAD,
    ),
    _page("audit-mapping-example", "the verdict on this example", (), _example_verdict, role=Role.LEAD),
    _page("trial-plan", "the trials", (EventKey.TRIAL_STARTED,), role=Role.LEAD),
    _page("api-protocol", "the protocol", PROTOCOL, lambda admin, parts: editable_protocol(admin)),
    Edit(
        "api-questions",
        "the questions",
        ("api-questions",),
        ("api-question",),
        QUESTIONS,
        _questions,
        replaces=lambda admin, parts: {"question": parts["name"]},
    ),
    _page("api-masking", "the hidden names", (EventKey.MASKING_CHANGED,), _masking, replaces=_whole),
    _page("api-decision-rules", "the decision rules", TERMS, _decision_rules, about=_terms("rules"), replaces=_whole),
    _page("api-decision-costs", "the costs", TERMS, _costs, about=_terms("costs"), replaces=_whole),
    _page("api-team-rules", "the team's rules", TEAM_RULES, _team_rules),
    Edit("api-join-links", "the join links", ("api-join-links",), ("api-join-link",), JOIN_LINKS),
    Edit(
        "api-quotas", "the quotas", ("api-team",), ("api-team-quota",), (EventKey.QUOTA_SET,), _quotas, role=Role.LEAD
    ),
    _page("api-members", "the members", MEMBERS, _members),
    _page("api-sample", "the sample", SAMPLE),
    _page("api-splits", "the splits", (EventKey.SPLITS_MADE,)),
    _page("api-decisions", "the signed decision", (EventKey.DECISION_SIGNED,)),
    _page("api-mappings", "the mappings", (EventKey.MAPPING_WRITTEN, EventKey.MAPPING_APPROVED), role=Role.LEAD),
    _page("api-trials", "the trials", (EventKey.TRIAL_STARTED,), role=Role.LEAD),
    Edit(
        "api-scorers",
        "the scorers",
        ("api-scorers",),
        ("api-scorers", "api-scorers-remove"),
        (EventKey.SCORER_DEFINED, EventKey.SCORER_REMOVED),
    ),
)
