"""Puts waiting tasks back in the study's stored order after an import has added work to old families."""

from operator import itemgetter

from evaluations.corpus.chunks import steps
from evaluations.models import Study, Task
from evaluations.models.bulk import update
from evaluations.models.work import SHARED
from evaluations.studies.transactions import study_transaction


def restore_deal_order(study: Study) -> None:
    """Renumber the tasks that nobody has started, where they are out of order. It can be run again.

    A task only ever moves past the end of the line, so no reviewer's cursor can miss it.
    """
    waiting = Task.objects.filter(SHARED, study=study, queued=None).order_by("position")
    line = list(waiting.values_list("pk", "case__deal_order"))
    ordered = sorted(line, key=itemgetter(1))
    # Those that stand in the right order among themselves, from the first on, can stay.
    staying = 0
    for task in line:
        staying += task == ordered[staying]
    for step in steps(ordered[staying:]):
        with study_transaction(study):
            update(Task, ["position"], [(new, pk) for new, (pk, _) in enumerate(step, study.last_position + 1)])
            study.last_position += len(step)
            study.save(update_fields=["last_position"])
