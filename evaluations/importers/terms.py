"""The decision rules and costs that an import brings."""

from evaluations.errors import Problem
from evaluations.importers.definition import FILE
from evaluations.importers.load import Load
from evaluations.models import Exposure, Output, Reviewer, Terms
from evaluations.schemes.decision import NO_BASELINE, Costs, Rules
from evaluations.studies.acts import tools_seen_by
from evaluations.studies.tool_versions import find_tool, read_tool_versions

SHAPES: dict[str, type[Rules] | type[Costs]] = {"rules": Rules, "costs": Costs}


def import_terms(load: Load, rules: Rules | None, costs: Costs | None, author: Reviewer | None) -> None:
    """Store the rules and costs of study.toml, or of a start.

    What the study has recorded already, in any version, adds nothing. Anything else is a new version.
    """
    study = load.study
    late = Exposure.everything.filter(study=study, kind=Exposure.Kind.UNBLINDED).exists()
    for kind, given in (("rules", rules and _settle_baseline(load, rules)), ("costs", costs)):
        known = Terms.everything.filter(study=study, kind=kind).values_list("content", flat=True)
        if given and given not in map(SHAPES[kind].model_validate, known):
            if isinstance(given, Rules) and _lacks_baseline(load, given):
                load.problems.add(Problem(NO_BASELINE, FILE, field="decision.max_drop"))
            version = (kind, given.model_dump(mode="json"), late, tools_seen_by(study, author))
            load.insert(Terms, ("kind", "content", "after_unblinding", "seen"), [version])
            load.added[{"rules": "rule sets", "costs": "cost sheets"}[kind]] += 1
    named = costs.tools if costs else {}
    if named and (tools := set(Output.everything.filter(study=study).values_list("tool", flat=True).distinct())):
        for name in sorted(named.keys() - tools):
            load.problems.add(Problem(f'there are no outputs of a tool "{name}"', FILE, field="costs.tools"))


def _lacks_baseline(load: Load, rules: Rules) -> bool:
    """Whether a drop is asked for among several tools, none of which is the baseline. One alone will become it."""
    if rules.max_drop is None or rules.baseline or read_tool_versions(load.study, rules).held_against:
        return False
    return Output.everything.filter(study=load.study).values("tool").distinct().count() > 1


def _settle_baseline(load: Load, rules: Rules) -> Rules:
    """Spell the baseline as the outputs do. A refusal lists only the tools in the sender's own files."""
    name = (rules.baseline or "").strip()
    tools = Output.everything.filter(study=load.study).values_list("tool", flat=True).distinct()
    found = find_tool(name, tools) if name else None
    if name and not found and tools:
        own = sorted(tools.filter(batch=load.batch))
        cause = f'there are no outputs of a tool "{name}"' + (f"; these files have {', '.join(own)}" if own else "")
        load.problems.add(Problem(cause, FILE, field="decision.baseline"))
    return rules.model_copy(update={"baseline": found or name or None})
