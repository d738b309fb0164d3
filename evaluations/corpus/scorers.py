"""Storing a built-in scorer, for an admin or for an import."""

from collections.abc import Sequence
from contextlib import suppress

from evaluations.errors import Conflict, Invalid
from evaluations.models import ModelRun, Question, Scorer, Study
from evaluations.schemes.scorers import Hybrid, Method, Suggester, is_pass_fail, takes_evidence
from evaluations.studies.questions import current_questions


def pass_fail_questions(study: Study) -> list[Question]:
    """The pass/fail questions about whole outputs.

    A scorer reads an output's whole text, so it cannot judge one field, or what was retrieved.
    """
    whole = (each for each in current_questions(study) if not each.scheme.fields and each.scheme.judges == "generation")
    return [question for question in whole if is_pass_fail(question.scheme)]


def evidence_questions(study: Study) -> list[Question]:
    return [question for question in current_questions(study) if takes_evidence(question.scheme)]


def pass_fail_question(questions: Sequence[Question], key: str | None) -> Question:
    """The one with this key among a study's pass/fail questions, or else the only one."""
    if not questions:
        raise Invalid('This needs a choice question about outputs in which "pass" names some of the labels.')
    found = [question for question in questions if not key or question.key.casefold() == key.casefold()]
    if len(found) != 1:
        raise Invalid(f"Name one of the pass/fail questions: {', '.join(question.key for question in questions)}.")
    return found[0]


def questions_for(study: Study, method: Method) -> list[Question]:
    """What a scorer answers: one pass/fail question, or for suggestions one evidence question or all."""
    if not isinstance(method, Suggester):
        return [pass_fail_question(pass_fail_questions(study), method.question)]
    found = [question for question in evidence_questions(study) if method.question in (None, question.key)]
    if not found:
        raise Invalid("This study has no such evidence question.")
    return found


def checked_method(study: Study, method: Method, earlier: Sequence[Method]) -> Method:
    """A new scorer with its question named, once it is known to work. `earlier` are the scorers defined before it."""
    questions = questions_for(study, method)
    if not isinstance(method, Suggester):
        method = method.model_copy(update={"question": questions[0].key})
    if any(other.name.casefold() == method.name.casefold() for other in earlier):
        raise Conflict(f'There is already a scorer called "{method.name}".')
    defined = {other.name: other for other in earlier}
    for name in method.parts if isinstance(method, Hybrid) else ():
        if (part := defined.get(name)) is None:
            if not ModelRun.everything.filter(study=study, model=name).exists():
                raise Invalid(f'The part "{name}" is neither an imported scorer nor one that is defined before it.')
        elif isinstance(part, Hybrid | Suggester) or part.question != method.question:
            raise Invalid(f'The part "{name}" must be a scorer of the same question, and not a hybrid.')
    try:
        method.check()
    except ValueError as error:
        raise Invalid(str(error)) from None
    return method


def defined_methods(study: Study) -> list[Method]:
    return [scorer.method for scorer in Scorer.objects.filter(study=study)]


def usable_methods(study: Study) -> list[Method]:
    """The scorers whose question has not since been removed, or changed into one that they cannot answer."""
    usable = []
    for method in defined_methods(study):
        with suppress(Invalid):
            questions_for(study, method)
            usable.append(method)
    return usable
