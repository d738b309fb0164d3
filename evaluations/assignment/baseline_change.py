"""Has the versions' work follow a change of baseline: what is not yet dealt, and the votes that `max_drop` needs."""

from django.db.models import QuerySet

from evaluations.assignment.deal_order import restore_deal_order
from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.items import count_items
from evaluations.models import Case, Output, Study
from evaluations.studies.backlog import apply_later
from evaluations.studies.tool_versions import HELD_AGAINST, needs_votes_against_rival, read_tool_versions


def follow_baseline(study: Study) -> None:
    """Hold each version that came after the baseline against it. Call it within `study_transaction`.

    A version that is no newer than the baseline keeps its rival, so choosing next week's baseline makes no work.
    """
    versions = read_tool_versions(study)
    rivals = {tool: versions.rival_of(tool) for tool in versions.joined}
    moved = {tool: rival for tool, rival in rivals.items() if rival != versions.held_against[tool]}
    if moved:
        for tool, rival in moved.items():
            study.settings["tools"][tool][HELD_AGAINST] = rival
        study.save(update_fields=["settings"])
    if tools := list(rivals if needs_votes_against_rival(study) else moved):
        apply_later(study, plan_versions, count_items(study, _cases(study, tools)), hold_dealing=True)


def plan_versions(study: Study) -> None:
    plan_tasks(study, _cases(study, list(read_tool_versions(study).joined)).values_list("pk", flat=True))
    restore_deal_order(study)


def _cases(study: Study, tools: list[str]) -> QuerySet[Case]:
    outputs = Output.with_exercises.filter(study=study, tool__in=tools)
    return Case.with_exercises.filter(study=study, pk__in=outputs.values("case"))
