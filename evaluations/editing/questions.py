"""Adding, changing and removing questions. Answers are never dropped."""

from evaluations.access.scope import require
from evaluations.assignment.planning import plan
from evaluations.corpus.chunks import chunks
from evaluations.corpus.items import add_missing_items
from evaluations.corpus.standing import refresh
from evaluations.errors import Conflict, NotFound
from evaluations.models import Batch, Case, Item, Question, Reviewer, Role, Study
from evaluations.schemes.questions import Scheme
from evaluations.studies.log import record
from evaluations.studies.questions import check_one_primary, current_questions, store_question
from evaluations.studies.turns import mark_changed, turn


def add_question(admin: Reviewer, scheme: Scheme) -> None:
    with turn(admin.study):
        _require_editable(admin)
        store_question(admin.study, scheme)
        _reopen(admin.study)
        record(admin.study, admin, "question added", question=scheme.key)


def change_question(admin: Reviewer, scheme: Scheme, new_meaning: bool = False) -> Question:
    """Correct a question's wording in place, or make a new version, which reopens its items.

    Other labels, another range or another type always change the meaning. Whether new wording does is for the
    admin to say. An assignment that is open meanwhile is stored against the version that it showed.
    """
    study = admin.study
    with turn(study):
        _require_editable(admin)
        question = _current(study, scheme.key)
        if new_meaning or not scheme.means_the_same_as(question.scheme):
            _retire(question)
            question = store_question(study, scheme, question.position)
            _reopen(study)
        else:
            check_one_primary(scheme, current_questions(study))
            Question.objects.filter(pk=question.pk).update(definition=scheme.definition())
            # The tolerance may have changed.
            for chunk in chunks(list(Item.objects.filter(question=question).values_list("pk", flat=True))):
                refresh(study, chunk)
        record(study, admin, "question changed", question=scheme.key, version=question.version)
        return _current(study, scheme.key)


def remove_question(admin: Reviewer, key: str) -> None:
    with turn(admin.study):
        _require_editable(admin)
        _retire(_current(admin.study, key))
        _reopen(admin.study)
        record(admin.study, admin, "question removed", question=key)


def _require_editable(admin: Reviewer) -> None:
    require(admin, Role.ADMIN)
    if Batch.objects.filter(study=admin.study, settled=False).exists():
        raise Conflict("An import is running. Change questions once it has finished.")


def _current(study: Study, key: str) -> Question:
    if question := Question.objects.filter(study=study, key=key, current=True).first():
        return question
    raise NotFound(f'There is no question with the key "{key}".')


def _retire(question: Question) -> None:
    Question.objects.filter(pk=question.pk).update(current=False)
    Item.everything.filter(question=question).update(retired=True, queue="")


def _reopen(study: Study) -> None:
    case_ids = list(Case.objects.filter(study=study).values_list("pk", flat=True))
    for chunk in chunks(case_ids):
        add_missing_items(study, chunk)
    plan(study, case_ids)
    mark_changed(study)
