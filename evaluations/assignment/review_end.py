"""Ending a review that is decided, and starting it again. Functions run within `study_transaction`, unless they say."""

from django.utils import timezone

from evaluations.assignment.deal_order import restore_deal_order
from evaluations.assignment.task_plan import plan_tasks
from evaluations.corpus.items import count_items
from evaluations.models import Case, Reviewer, Study
from evaluations.studies.backlog import apply_later
from evaluations.studies.events import EventKey, emit
from evaluations.studies.stopping import Standing, is_decided, read_standing, stops_when_decided
from evaluations.studies.tool_versions import list_tools, read_tool_versions
from evaluations.studies.transactions import mark_changed


def store_standing(study: Study, standing: Standing, *, decided: bool) -> None:
    """Store what a look found, and have dealing follow it."""
    _follow(study, standing)
    if decided != is_decided(study):
        _set_decided(study, None, EventKey.REVIEW_DECIDED if decided else EventKey.REVIEW_RESTARTED)


def resume_review(admin: Reviewer) -> None:
    """Review the tools that the decision was about to the end, the beaten ones too. Later versions can stop again."""
    study, before, versions = admin.study, read_standing(admin.study), read_tool_versions(admin.study)
    resumed = set(map(versions.round_of, before.tools)) - set(before.ended)
    spared = tuple(tool for tool in before.spared if versions.round_of(tool) in before.ended)
    kept = {versions.baseline, *(versions.rival_of(tool) for tool in before.tools if tool not in spared)}
    changes = {"resumed": tuple(sorted(resumed)), "spared": spared, "kept": tuple(sorted(kept.intersection(spared)))}
    _follow(study, before.model_copy(update=changes))
    _set_decided(study, admin, EventKey.REVIEW_RESUMED)


def forget_standing(admin: Reviewer) -> None:
    """Take back all that stopping has done, since `stop` has been changed."""
    _follow(admin.study, Standing(since=admin.study.revision))
    if is_decided(admin.study):
        _set_decided(admin.study, admin, EventKey.REVIEW_RESUMED)


def spare_earlier_tools(study: Study) -> bool:
    """Keep a decided review's tools from being dealt again once a new version starts it. True if any are so kept.

    An import calls it before it plans its tasks, and `restart_for_new_tools` afterwards. Both can be repeated.
    """
    before = read_standing(study)
    if is_decided(study) and (new := set(list_tools(study)) - set(before.tools)):
        versions = read_tool_versions(study)
        first = min(map(versions.round_of, new))
        earlier = {tool for tool in before.tools if versions.round_of(tool) < first}
        spared = earlier.union(before.spared)
        changes = {
            "ended": tuple(sorted(set(map(versions.round_of, earlier)))),
            "spared": tuple(sorted(spared)),
            "kept": tuple(sorted(spared & {versions.baseline, *map(versions.rival_of, new)})),
        }
        _save(study, before.model_copy(update=changes))
        return bool(earlier)
    return False


def restart_for_new_tools(study: Study) -> None:
    """Start the review again if an import has brought a tool, without waiting for a look."""
    before = read_standing(study)
    if stops_when_decided(study) and (tools := set(list_tools(study))) - set(before.tools):
        _save(study, before.model_copy(update={"tools": tuple(sorted(tools)), "since": study.revision}))
        if is_decided(study):
            _set_decided(study, None, EventKey.REVIEW_RESTARTED)


def follow_spared_tools(study: Study) -> None:
    """Plan every case again, in transactions of its own."""
    plan_tasks(study, Case.with_exercises.filter(study=study).values_list("pk", flat=True))
    restore_deal_order(study)


def _follow(study: Study, standing: Standing) -> None:
    before = read_standing(study)
    _save(study, standing)
    if (before.spared, before.kept) != (standing.spared, standing.kept):
        items, returning = count_items(study, Case.objects.filter(study=study)), {*before.spared} - {*standing.spared}
        apply_later(study, follow_spared_tools, items, hold_dealing=bool(returning))


def _save(study: Study, standing: Standing) -> None:
    study.stopping = standing.model_dump(mode="json", exclude_defaults=True)
    study.save(update_fields=["stopping"])


def _set_decided(study: Study, actor: Reviewer | None, event: EventKey) -> None:
    study.decided_at = timezone.now() if event == EventKey.REVIEW_DECIDED else None
    study.save(update_fields=["decided_at"])
    mark_changed(study)
    emit(study, actor, event)
