"""The items that a model can be fitted to, with their reference labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluations.corpus.chunks import chunks
from evaluations.models import Case, Output, Question, Study
from evaluations.references.rows import Row, current_rows
from evaluations.studies.questions import current_questions

# Documents can be long, so few are held at once.
AT_ONCE = 200
# A case's id, and the id of one of its outputs or None.
Subject = tuple[int, int | None]


@dataclass(frozen=True)
class QuestionRows:
    """A question with classes, and every item of it. An open or pending item's label is empty."""

    question: Question
    rows: list[Row]


def classed_questions(study: Study) -> list[QuestionRows]:
    """The evidence and choice questions, with their items.

    A scale is left out: cutting it into classes would be a mapping that nobody approved.
    """
    questions = [each for each in current_questions(study) if each.scheme.has_classes]
    asked = {question.pk: QuestionRows(question, []) for question in questions}
    for row in current_rows(study, study.protocol.reference, list(asked)):
        asked[row.question].rows.append(row._replace(spans=(), reason=""))
    return list(asked.values())


def subject_texts(subjects: Sequence[Subject]) -> Iterator[tuple[str, str, str]]:
    """The prompt, the document and the output of each, or "" where it has none."""
    for chunk in chunks(subjects, AT_ONCE):
        cases = Case.everything.filter(pk__in={case for case, _ in chunk})
        given = {pk: (prompt, text or "") for pk, prompt, text in cases.values_list("pk", "prompt", "document__text")}
        outputs = dict(Output.everything.filter(pk__in={pk for _, pk in chunk if pk}).values_list("pk", "text"))
        yield from ((*given[case], outputs[output] if output else "") for case, output in chunk)
