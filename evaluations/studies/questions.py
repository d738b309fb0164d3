"""A study's questions."""

from django.db.models import Max, QuerySet

from evaluations.errors import Invalid
from evaluations.models import Question, Study
from evaluations.models.statements import Prepared
from evaluations.schemes.questions import Scheme


def current_questions(study: Study) -> list[Question]:
    return list(Question.objects.filter(study=study, current=True))


def questions_by_id(study_id: int) -> dict[int, Question]:
    """Every version of every question, by id, in the order of asking."""
    return {question.pk: question for question in _every_version(study_id)}


@Prepared
def _every_version(study_id: int) -> QuerySet[Question]:
    return Question.objects.filter(study=study_id)


def store_question(study: Study, scheme: Scheme, position: int | None = None) -> Question:
    """Store the next version of a question that has no current one; by default, last in order."""
    others = current_questions(study)
    if any(other.key.casefold() == scheme.key.casefold() for other in others):
        raise Invalid(f'Two questions have the key "{scheme.key}".')
    check_one_primary(scheme, others)
    version = Question.objects.filter(study=study, key=scheme.key).aggregate(last=Max("version"))["last"] or 0
    return Question.objects.create(
        study=study,
        key=scheme.key,
        version=version + 1,
        position=max((other.position for other in others), default=0) + 1 if position is None else position,
        definition=scheme.definition(),
    )


def check_one_primary(scheme: Scheme, others: list[Question]) -> None:
    for other in others:
        if scheme.primary and other.scheme.primary and other.key != scheme.key:
            raise Invalid(f'Only one question can be primary, and "{other.scheme.prompt}" already is.')


def question_wordings(slug: str) -> dict[str, str]:
    """Each question's latest wording by its key, with those that were removed."""
    return {each.key: each.written.prompt for each in Question.objects.filter(study__slug=slug).order_by("version")}
