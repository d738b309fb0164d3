"""The questions that an import brings. They are not asked until its rows appear."""

from collections.abc import Collection, Sequence

from django.db.models import Max

from evaluations.corpus.batches import batch_transaction
from evaluations.models import Act, Batch, Case, Question, Reviewer
from evaluations.schemes.questions import Scheme
from evaluations.studies.acts import record_act
from evaluations.studies.events import EventKey, emit
from evaluations.studies.questions import current_questions


def stage_questions(batch: Batch, brought: Sequence[Scheme], replaced: Collection[str]) -> list[Question]:
    """Store new questions as not current, and give all that the study will ask.

    A study without cases gives up those with the keys `replaced`.
    """
    study = batch.study
    if replaced and Case.everything.filter(study=study).exists():
        replaced = ()
    asked = [each for each in current_questions(study) if each.key not in replaced or each.scheme in brought]
    if not (new := [each for each in brought if each.key.casefold() not in {own.key.casefold() for own in asked}]):
        return asked
    every = Question.objects.filter(study=study)
    last, has_primary = every.aggregate(last=Max("position"))["last"] or 0, any(each.scheme.primary for each in asked)
    with batch_transaction(batch):
        staged = [
            Question.objects.create(
                study=study,
                key=scheme.key,
                version=(every.filter(key=scheme.key).aggregate(last=Max("version"))["last"] or 0) + 1,
                current=False,
                position=last + place,
                definition=scheme.model_copy(update={"primary": scheme.primary and not has_primary}).definition(),
            )
            for place, scheme in enumerate(new, 1)
        ]
        # By this, they are removed with a batch that never appears.
        batch.summary = batch.summary | {"staged_questions": [each.pk for each in staged]}
        batch.save(update_fields=["summary"])
    return asked + staged


def publish_questions(batch: Batch, asked: Sequence[Question], author: Reviewer | None) -> None:
    """Ask these questions from now on, and no others."""
    study, staged = batch.study, [each for each in asked if not each.current]
    removed = [each.pk for each in current_questions(study) if each not in asked]
    if not (staged or removed):
        return
    # By this, undoing the import brings the earlier questions back.
    batch.summary["questions"] = {"added": [each.pk for each in staged], "removed": removed}
    batch.save(update_fields=["summary"])
    Question.objects.filter(pk__in=removed).update(current=False)
    Question.objects.filter(pk__in=[each.pk for each in staged]).update(current=True)
    for each in staged:
        now = {"version": each.version, "definition": each.definition}
        record_act(study, author, Act.Kind.QUESTION, {each.key: (None, now)})
        emit(study, author, EventKey.QUESTION_ADDED, question=each.key)
