"""Adding, changing and removing questions. Answers are never dropped."""

from evaluations.access.scope import require_role
from evaluations.corpus.batches import is_importing
from evaluations.editing.item_updates import follow_questions, follow_rules
from evaluations.editing.outdated_verdicts import follow_passes, outdate_probes_of_question
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.models import Act, Answer, Prediction, Question, Reviewer, Role, Ruling, Study
from evaluations.review.transactions import require_not_closed
from evaluations.schemes.questions import Scheme
from evaluations.studies.acts import record_act
from evaluations.studies.events import EventKey, emit
from evaluations.studies.guidance import record_guidance
from evaluations.studies.questions import check_one_primary, current_questions, store_question
from evaluations.studies.transactions import mark_changed, study_transaction


def add_question(admin: Reviewer, scheme: Scheme) -> None:
    with study_transaction(admin.study):
        require_editable(admin)
        _record_edit(admin, scheme.key, None, store_question(admin.study, scheme))
        follow_questions(admin.study)
        emit(admin.study, admin, EventKey.QUESTION_ADDED, question=scheme.key)


def change_question(admin: Reviewer, scheme: Scheme, new_meaning: bool = False) -> Question:
    """Correct a question's wording in place, or make a new version, which reopens its items.

    Other labels, another range or another type always change the meaning, and another order or spelling of the labels
    never does. Whether new wording does is for the admin to say.
    """
    study = admin.study
    with study_transaction(study):
        require_editable(admin)
        question = before = current_question(study, scheme.key)
        if new_meaning or not scheme.means_the_same_as(question.scheme):
            _retire(question)
            question = store_question(study, scheme, question.position)
            follow_questions(study, retiring=True)
        else:
            check_one_primary(scheme, current_questions(study))
            stored = _labels_to_keep(question, scheme)
            Question.objects.filter(pk=question.pk).update(definition=scheme.definition(), stored_labels=stored)
            if scheme.widest_gap != question.scheme.widest_gap:
                follow_rules(study)
            if set(scheme.passing_labels) != set(scheme.spell(question.scheme.passing_labels)):
                follow_passes(study, question)
        mark_changed(study)
        emit(study, admin, EventKey.QUESTION_CHANGED, question=scheme.key, version=question.version)
        after = current_question(study, scheme.key)
        _record_edit(admin, scheme.key, before, after)
        return after


def revise_question(admin: Reviewer, scheme: Scheme, change: str | None) -> Question:
    """As `change_question`, but where there are answers the admin must say "wording" or "meaning"."""
    with study_transaction(admin.study):
        stored = current_question(admin.study, scheme.key).scheme
        if has_answers(admin.study, scheme.key) and scheme.without_spelling() != stored.without_spelling():
            if change is None:
                cause = "this question has answers, so say whether you changed its wording or its meaning"
                raise Invalid(Problem(cause, field="change"))
            if change == "wording" and not scheme.means_the_same_as(stored):
                cause = "other labels, another range or another kind of answer are a change of meaning"
                raise Invalid(Problem(cause, field="change"))
        return change_question(admin, scheme, new_meaning=change == "meaning")


def remove_question(admin: Reviewer, key: str) -> None:
    with study_transaction(admin.study):
        require_editable(admin)
        _retire(question := current_question(admin.study, key))
        _record_edit(admin, key, question, None)
        follow_questions(admin.study, retiring=True)
        emit(admin.study, admin, EventKey.QUESTION_REMOVED, question=key)


def has_answers(study: Study, key: str) -> bool:
    return Answer.with_discarded.filter(
        study=study, item__question__key=key, item__question__current=True, item__retired=False
    ).exists()


def require_editable(admin: Reviewer) -> None:
    require_role(admin, Role.ADMIN)
    if is_importing(admin.study):
        raise Conflict("An import is running. Change the study once it has finished.")


def current_question(study: Study, key: str) -> Question:
    if question := Question.objects.filter(study=study, key=key, current=True).first():
        return question
    raise NotFound("There is no such question. It may have been removed.")


def _labels_to_keep(question: Question, scheme: Scheme) -> list[str]:
    """The spelling under which a question's labels are stored, if it differs from the new one and is in use."""
    labels = question.scheme.vocabulary
    if set(labels) == set(scheme.vocabulary):
        return []
    # Decision rules name tags.
    in_use = scheme.tagged or any(
        model.everything.filter(item__question=question).exists() for model in (Answer, Ruling, Prediction)
    )
    return list(labels) if in_use else []


def _record_edit(admin: Reviewer, key: str, before: Question | None, after: Question | None) -> None:
    was, now = (each and {"version": each.version, "definition": each.scheme.definition()} for each in (before, after))
    record_act(admin.study, admin, Act.Kind.QUESTION, {key: (was, now)})
    record_guidance(admin.study, admin)


def _retire(question: Question) -> None:
    require_not_closed(question.study)
    Question.objects.filter(pk=question.pk).update(current=False)
    outdate_probes_of_question(question)
