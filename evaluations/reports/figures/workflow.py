"""What reviewers missed, what suggestions did to their answers, and how long they took."""

from dataclasses import replace

import numpy as np

from evaluations.corpus.predictions import presumed_run
from evaluations.models import Answer
from evaluations.reports.figures.basis import Basis
from evaluations.reports.reading.columns import last_of_each, positions
from evaluations.reports.reading.rows import NOT_RECORDED, Answers, Rows
from evaluations.reports.sections import Json
from evaluations.schemes.questions import DOCUMENTED
from evaluations.schemes.status import Status
from evaluations.stats import workflow as measures
from evaluations.stats.clusters import Groups, Ints, group
from evaluations.stats.codes import NONE, UNREADABLE
from evaluations.stats.estimate import Estimate

# These say how often a model is wrong, so they are for an unblinded admin.
SCORING_A_MODEL = ("misleading_offered", "misleading_followed", "wrong_suggestion_corrected")
NEEDING_REVISIONS = ("self_correction", "harmful_switch")
OWN_REFERENCE = "Not tested: these same answers made the reference, so none of them can differ from it."


def compute(basis: Basis, report: Json) -> None:
    rows = basis.rows
    revised = rows.counted(Answer.Stage.REVISED)
    item, answers = _first_and_final(basis, revised)
    visit_item, opened = visits(rows, rows.blind)
    result = measures.workflow(answers, opened)
    if not revised.item.size:
        reason = "Not tested: nobody has kept or revised an answer after seeing suggestions."
        result.rates.update(dict.fromkeys(NEEDING_REVISIONS, Estimate(reason=reason, count=0)))
    report["workflow"] = result.as_json()
    # With items in the place of families, each measure gives back the items that it counted.
    by_item = measures.rate_measures(replace(answers, family=item), replace(opened, family=visit_item))
    for name, measure in by_item.items():
        title = name.replace("_", " ").capitalize()
        report["workflow"][name]["rows"] = basis.ledger.mark(name, title, measure.family[measure.outcome])
    for name, bounds in measures.evidence_bounds(answers, opened, basis.reference.pending[item], item).items():
        rate = report["workflow"][name]
        rate["bounds"] = bounds and list(bounds)
        # Only a ruling or a revision can set an answer apart from a reference that the blind answers made.
        checked = rows.items.having(Status.ADJUDICATED)
        checked[revised.item] |= name != "missed_evidence_blind"
        if basis.reference.from_answers and rate["value"] == 0 and not checked[by_item[name].family].any():
            rate.update(value=None, low=None, high=None, reason=OWN_REFERENCE)


def suggested(rows: Rows) -> Ints:
    """For each item, the label of the run that the study suggests from, or NONE."""
    seen = presumed_run(rows.study)
    labels = (run.label for run in rows.runs if seen and run.id == seen.pk)
    return next(labels, np.full(len(rows.items), NONE))


def screens_of(rows: Rows, answers: Answers) -> Groups:
    """The answers grouped by screen of work, in the order of `visits`."""
    by_case = rows.items.case[answers.item] * len(rows.reviewers) + answers.reviewer
    return group(np.where(answers.assignment == 0, 2 * by_case, 2 * answers.assignment + 1))


def visits(rows: Rows, answers: Answers) -> tuple[Ints, measures.Visits]:
    """One row for each screen of work, with one of its items: an unreadable one, if any is.

    Imported answers make a screen for each reviewer and case. If their times differ, each is that answer's own.
    """
    imported, screens = answers.assignment == 0, screens_of(rows, answers)
    longest, shortest = np.full(len(screens), np.nan), np.full(len(screens), np.nan)
    np.fmax.at(longest, screens.index, answers.seconds)
    np.fmin.at(shortest, screens.index, answers.seconds)
    one, unreadable = screens.members(), answers.label == UNREADABLE
    one[screens.index[unreadable]] = np.flatnonzero(unreadable)
    seconds = np.where(imported[one] & (shortest < longest), screens.sum(np.nan_to_num(answers.seconds)), longest)
    item = answers.item[one]
    flagged = unreadable[one] | rows.cases.unreadable[rows.items.case[item]]
    return item, measures.Visits(rows.items.family[item], answers.reviewer[one], flagged, seconds)


def _first_and_final(basis: Basis, revised: Answers) -> tuple[Ints, measures.Answers]:
    rows, blind, width = basis.rows, basis.rows.blind, max(len(basis.rows.reviewers), 1)
    blind_keys, revised_keys = (answers.item * width + answers.reviewer for answers in (blind, revised))
    keys = np.r_[blind_keys, revised_keys]
    last = last_of_each(keys)
    (item, reviewer), final = np.divmod(keys[last], width), np.r_[blind.label, revised.label][last]
    first = np.append(blind.label, NONE)[positions(blind_keys, keys[last])]
    suggestion = np.r_[np.full(len(blind_keys), NONE), revised.suggestion][last]
    # A rating differs from a mean of ratings without being wrong.
    reference = np.where(rows.of_type("evidence", "choice"), basis.reference.label, NONE)
    return item, measures.Answers(
        family=rows.items.family[item],
        reviewer=reviewer,
        reference=reference[item],
        suggestion=np.where(suggestion == NOT_RECORDED, suggested(rows)[item], suggestion),
        first=first,
        final=final,
        documented=np.where(rows.of_type("evidence"), rows.labels[DOCUMENTED], NONE)[item],
    )
