"""No item has lost or doubled an answer."""

from collections import defaultdict

from django.db.models import Q

from evaluations.models import Answer, Task
from evaluations.schemes.questions import fold
from tests.machine.registry import invariant


@invariant
def acknowledged_answers_stand_once(world):
    said, screens = defaultdict(dict), defaultdict(set)
    answers = Answer.with_discarded.filter(study=world.study_id, assignment__isnull=False)
    # A second review by someone who is not blind is a revision from its lock on.
    is_second = Q(assignment__task__purpose__in=Task.SECOND_REVIEWS)
    answers = answers.filter(is_second | ~Q(stage__in=("revised", "repeat_revised")))
    columns = ("assignment__uid", "assignment__task__purpose", "reviewer", "item", "stage", "label")
    for uid, purpose, reviewer, item, stage, label, question, text in answers.order_by("pk").values_list(
        *columns, "item__question__key", "item__output__text"
    ):
        address, own = (question, text.split()[0] if text else ""), said[str(uid)]
        # In a trial, what follows the lock has the lock's stage too.
        if stage in ("blind", "repeat") or address not in own:
            own[address] = fold(label)
        # The baseline is shown again beside each version, and only one answer on it may count.
        if purpose == "review" and stage != "repeat":
            screens[reviewer, item].add(uid)
    assert said == world.acknowledged
    assert all(len(uids) == 1 for uids in screens.values()), "someone answered an item on two screens"


@invariant
def only_a_change_of_meaning_voids_answers(world):
    live = set(Answer.with_discarded.filter(item__retired=False).values_list("pk", flat=True))
    assert world.last_action.voids or world.memory.get("live answers", set()) <= live
    world.memory["live answers"] = live


@invariant
def answers_to_one_question_share_their_spelling(world):
    """Or the same label in two spellings would count as a disagreement."""
    labels = set(Answer.objects.filter(study=world.study_id).values_list("item__question", "label"))
    assert len(labels) == len({(question, fold(label)) for question, label in labels})
