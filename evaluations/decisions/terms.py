"""Recording the decision rules and the costs."""

from evaluations.access.scope import require_role
from evaluations.assignment.baseline_change import follow_baseline
from evaluations.blinding.exposures import require_unblinded
from evaluations.errors import Invalid, Problem
from evaluations.models import Act, Exposure, Output, Reviewer, Role, SignOff, Study, Terms
from evaluations.schemes.decision import NO_BASELINE, Costs, OneOff, Rules, settle_rules
from evaluations.studies.acts import late_changes, record_act, tools_seen_by
from evaluations.studies.events import EventKey, emit
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import current_costs, current_rules
from evaluations.studies.tool_versions import find_tool, list_tools, read_tool_versions
from evaluations.studies.transactions import mark_changed, study_transaction


def compares_tools(slug: str) -> bool:
    """Whether a decision was signed or is to be made: between several tools, or by rules recorded for one."""
    outputs = Output.objects.filter(study__slug=slug)
    if (tool := outputs.values_list("tool", flat=True).first()) is None:
        return SignOff.objects.filter(study__slug=slug).exists()
    study = Study.objects.get(slug=slug)
    if not any(question.scheme.scores_tools for question in current_questions(study)):
        return SignOff.objects.filter(study=study).exists()
    return Terms.objects.filter(study=study).exists() or outputs.exclude(tool=tool).exists()


def still_to_do_blind(slug: str) -> str:
    """What an admin should see to before unblinding: "rules", "tags" or nothing."""
    if not compares_tools(slug):
        return ""
    study = Study.objects.get(slug=slug)
    rules = current_rules(study)
    return "rules" if rules is None else "tags" if rules.gates else ""


def anyone_has_unblinded(study: Study) -> bool:
    return Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED).exists()


def record_rules(admin: Reviewer, rules: Rules) -> Rules:
    """Add a version, and give the rules as they are stored. Saving the same rules only says that this admin agrees."""
    require_role(admin, Role.ADMIN)
    with study_transaction(admin.study):
        settled = settle_rules(rules, [question.scheme for question in current_questions(admin.study)])
        before = current_rules(admin.study)
        kept = before.baseline if before else None
        baseline = kept if rules.baseline in (None, kept) else _settle_baseline(admin, rules.baseline or "")
        settled = settled.model_copy(update={"baseline": baseline})
        has_baseline = baseline or read_tool_versions(admin.study, settled).baseline
        # A study's only tool becomes the baseline when a version joins it.
        if settled.max_drop is not None and not has_baseline and len(list_tools(admin.study)) > 1:
            raise Invalid(Problem(NO_BASELINE, field="max_drop"))
        if settled != before:
            _append(admin, Terms.Kind.RULES, settled)
            follow_baseline(admin.study)
        elif any(change.kind == Act.Kind.RULES for change in late_changes(admin.study)):
            same = settled.model_dump(mode="json")
            record_act(admin.study, admin, Act.Kind.RULES, {"": (same, same)})
            mark_changed(admin.study)
    return settled if rules.baseline or may_know_tools(admin) else settled.model_copy(update={"baseline": None})


def may_know_tools(member: Reviewer) -> bool:
    """Whether they may be told the tools' names, without any result: an admin who has unblinded at some time."""
    return member.is_admin and member.unblinded_through is not None


def rules_shown_to(member: Reviewer, version: Terms) -> Rules:
    """A version of the rules, without the baseline's name unless they may know it."""
    rules = Rules.model_validate(version.content)
    return rules if may_know_tools(member) else rules.model_copy(update={"baseline": None})


def _settle_baseline(admin: Reviewer, name: str) -> str | None:
    """The name as the study spells it. A study that has no outputs yet takes any."""
    if not name.strip():
        return None
    tools = list_tools(admin.study)
    if found := find_tool(name, tools) if tools else name.strip():
        return found
    known = f"; its tools are {', '.join(tools)}" if may_know_tools(admin) else ""
    raise Invalid(Problem(f'this study has no tool "{name.strip()}"{known}', field="baseline"))


def tool_names(admin: Reviewer) -> list[str]:
    require_unblinded(admin)
    return sorted(Output.objects.filter(study=admin.study).values_list("tool", flat=True).distinct())


def costs_of(admin: Reviewer) -> Costs:
    """The costs in force. They name the tools, so they take unblinding."""
    require_unblinded(admin)
    return current_costs(admin.study)


def record_costs(admin: Reviewer, costs: Costs) -> Costs:
    with study_transaction(admin.study):
        if unknown := costs.tools.keys() - set(tool_names(admin)):
            raise Invalid(Problem(f'this study has no tool "{name}"', field="tools") for name in sorted(unknown))
        costs = costs.model_copy(update={"tools": {name: one for name, one in costs.tools.items() if one != OneOff()}})
        if costs != current_costs(admin.study):
            _append(admin, Terms.Kind.COSTS, costs)
    return costs


def _append(admin: Reviewer, kind: str, content: Rules | Costs) -> None:
    study = admin.study
    known = {"after_unblinding": anyone_has_unblinded(study), "seen": tools_seen_by(study, admin)}
    Terms.objects.create(study=study, kind=kind, content=content.model_dump(mode="json"), reviewer=admin, **known)
    emit(study, admin, EventKey.DECISION_TERMS_CHANGED, terms=str(kind))
    mark_changed(study)
