"""A baseline to beat: fitted in a job, and stored as ordinary predictions, all or none."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from evaluations import __version__
from evaluations.audits.inspection import OnProgress, with_progress
from evaluations.audits.labelled_items import QuestionRows, classed_questions, subject_texts
from evaluations.blinding import exposures
from evaluations.corpus import batches
from evaluations.corpus.chunks import chunks
from evaluations.corpus.predictions import suggesting_run
from evaluations.corpus.splits import split_names
from evaluations.corpus.stamps import cases_stamp
from evaluations.errors import Conflict, Invalid, NotFound, Problem
from evaluations.importers.recovery import import_lock
from evaluations.jobs.progress import report_progress
from evaluations.jobs.queue import enqueue
from evaluations.models import Batch, Event, Job, ModelRun, Prediction, Reviewer, Study
from evaluations.models.bulk import insert
from evaluations.stats.codes import NONE
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import consistent_view, mark_changed, study_transaction

SEEDS = (1, 2, 3, 4, 5)
KINDS = {"logistic": "TF-IDF logistic regression", "network": "TF-IDF and a neural network with one hidden layer"}

# For each kind of model and seed: an item's id, a label and its confidence.
Predicted = dict[tuple[str, int], list[tuple[int, str, float]]]


@dataclass(frozen=True)
class Baseline:
    model: str
    description: str
    # Families or splits have changed since, so what it saw is no longer known.
    outdated: bool
    suggesting: bool


def baselines(admin: Reviewer) -> list[Baseline]:
    exposures.require_unblinded(admin)
    suggesting = suggesting_run(admin.study)
    return [
        Baseline(name, str(facts.settings), facts.trained_on is None, bool(suggesting and suggesting.model == name))
        for name, facts in sorted(admin.study.protocol.models.items())
        if facts.is_baseline
    ]


def ask_for_baseline(admin: Reviewer, train_on: str | None = None) -> Job:
    """Train on one split and predict the rest or, with None, predict everything in folds grouped by family."""
    exposures.require_unblinded(admin)
    study = admin.study
    if train_on is not None and train_on.casefold() not in {name.casefold() for name in split_names(study)}:
        raise Invalid(Problem(f'no case is in a split called "{train_on}"', field="train_on"))
    if train_on is not None and study.protocol.is_sealed(train_on):
        raise Invalid(Problem("that split is sealed, so nothing is trained on it", field="train_on"))
    return enqueue(baseline_job, study, by=admin.pk, train_on=train_on)


def suggest_from_baseline(admin: Reviewer, model: str) -> None:
    """Have a baseline's first seed shown to reviewers after they lock."""
    exposures.require_unblinded(admin)
    study = admin.study
    with study_transaction(study):
        if model not in [each.model for each in baselines(admin)]:
            raise NotFound(f'There is no baseline called "{model}".')
        study.settings["suggest_from"] = model
        study.save(update_fields=["settings"])
        emit(study, admin, EventKey.SUGGESTIONS_CHOSEN)
        mark_changed(study)


def baseline_job(job: Job, by: int, train_on: str | None) -> None:
    admin = Reviewer.objects.select_related("study").get(pk=by)
    study = admin.study
    if Event.objects.filter(study=study, action=EventKey.BASELINE_FITTED, detail__job=str(job.uid)).exists():
        return
    with consistent_view():
        stamp, asked = cases_stamp(study), [each for each in classed_questions(study) if _has_classes(each)]
    predicted = _predict(study, asked, train_on, partial(report_progress, job)) if asked else {}
    if not predicted:
        where = f'in the split "{train_on}", and other families to predict' if train_on else "in two or more families"
        raise Invalid(f"A baseline needs an evidence or choice question with two different reference labels {where}.")
    with import_lock(study.slug, lambda: report_progress(job, 0, None, "Waiting for an import")):
        batch = batches.begin_batch(study)
        try:
            names = _write(batch, predicted)
            with study_transaction(study), batches.batch_transaction(batch):
                if cases_stamp(study) != stamp:
                    raise Conflict("Cases, families or splits changed while the baseline was fitted. Fit it again.")
                _publish(batch, names, train_on)
                count = sum(map(len, predicted.values()))
                emit(study, admin, EventKey.BASELINE_FITTED, job=str(job.uid), predictions=count)
        finally:
            # It does nothing to a batch that was published.
            batches.discard_batch(batch)


def _has_classes(asked: QuestionRows) -> bool:
    return len({row.label for row in asked.rows} - {""}) > 1


def _predict(study: Study, asked: list[QuestionRows], train_on: str | None, on_progress: OnProgress) -> Predicted:
    from evaluations.stats import baselines  # scikit-learn is slow to import.

    subjects = list(dict.fromkeys((row.case, row.output) for each in asked for row in each.rows))
    places = {subject: place for place, subject in enumerate(subjects)}
    texts = map("\n".join, subject_texts(subjects))
    counts = baselines.count_words(with_progress(texts, len(subjects), "Reading texts", on_progress))
    predicted: Predicted = defaultdict(list)
    steps, is_sealed = count(), study.protocol.is_sealed
    for each in asked:
        rows, vocabulary = each.rows, each.question.scheme.vocabulary
        own = counts[[places[row.case, row.output] for row in rows]]
        families = np.unique([row.family for row in rows], return_inverse=True)[1]
        usable = (vocabulary.index(row.label) if row.label and not is_sealed(row.split) else NONE for row in rows)
        labels = np.fromiter(usable, np.int64)
        training = None if train_on is None else np.array([row.split.casefold() == train_on.casefold() for row in rows])
        for seed in SEEDS:
            on_progress(next(steps), len(asked) * len(SEEDS), "Fitting")
            for fitted, tested in baselines.rounds(families, labels, training, seed):
                for guess in baselines.fit_and_guess(own, labels, fitted, tested, seed):
                    predicted[guess.model, seed] += [
                        (rows[row].item, vocabulary[label], round(float(confidence), 4))
                        for row, label, confidence in zip(guess.rows, guess.label, guess.confidence, strict=True)
                    ]
    return predicted


def _write(batch: Batch, predicted: Predicted) -> dict[str, str]:
    """Store the predictions, and give each kind's name.

    Earlier baselines stay, so nobody can fit until the bar is low.
    """
    study = batch.study
    taken = {*ModelRun.everything.filter(study=study).values_list("model", flat=True), *study.protocol.models}
    names = next(names for names in _namings() if taken.isdisjoint(names.values()))
    for (kind, seed), rows in sorted(predicted.items()):
        with batches.batch_transaction(batch):
            run = ModelRun.everything.create(study=study, batch=batch, model=names[kind], run=str(seed))
        for chunk in chunks(rows, 5_000):
            with batches.batch_transaction(batch):
                shared = {"study": study.pk, "batch": batch.pk, "model_run": run.pk}
                insert(Prediction, ("item", "label", "confidence"), chunk, **shared)
    return names


def _namings() -> Iterator[dict[str, str]]:
    for number in count(1):
        yield {kind: f"baseline-{kind}" + (f"-{number}" if number > 1 else "") for kind in KINDS}


def _publish(batch: Batch, names: dict[str, str], train_on: str | None) -> None:
    study = batch.study
    how = f'trained on the split "{train_on}"' if train_on else "out of fold, in five folds grouped by family"
    for kind, name in names.items():
        study.settings.setdefault("models", {})[name] = {
            "baseline": True,
            "version": __version__,
            "settings": f"{KINDS[kind]}, {how}",
            # No prediction made out of fold has seen its own family, in whichever split.
            "trained_on": [train_on] if train_on else [],
        }
    study.save(update_fields=["settings"])
    batch.visible = batch.settled = True
    batch.summary = {"added": {}, "lines": ["A baseline was fitted."], "state": study.state}
    batch.save(update_fields=["visible", "settled", "summary"])
    mark_changed(study)
