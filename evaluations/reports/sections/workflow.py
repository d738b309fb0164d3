"""What reviewers missed, what suggestions did to their answers, and how long they took."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from evaluations.formats.writers import Sheet
from evaluations.models import Answer
from evaluations.reports.reading.columns import last_of_each, positions
from evaluations.reports.reading.rows import NOT_RECORDED, Answers, Rows
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections import Section
from evaluations.reports.values import ESTIMATE_COLUMNS, Figures, Range, cells
from evaluations.reports.wording import duration, in_full, span
from evaluations.schemes.questions import DOCUMENTED
from evaluations.schemes.status import Status
from evaluations.stats import workflow as measures
from evaluations.stats.clusters import Groups, Ints, group
from evaluations.stats.codes import NONE, UNREADABLE
from evaluations.stats.estimate import Estimate

if TYPE_CHECKING:
    from evaluations.reports.report import Report


NEEDING_REVISIONS = ("self_correction", "harmful_switch")
OWN_REFERENCE = "Not tested: these same answers made the reference, so none of them can differ from it."
# Each workflow measure's name, and what it is a share of.
MEASURES = {
    "missed_evidence": ("Missed evidence", "Final answers that miss a documented reference"),
    "missed_evidence_blind": ("Missed evidence, blind", "The same for first answers"),
    "false_evidence": ("False evidence", "Final answers of documented, where the reference is not"),
    "misleading_offered": ("Misleading suggestions", "Suggestions shown that were wrong"),
    "misleading_followed": ("Misleading suggestions followed", "Wrong suggestions that the final answer repeats"),
    "wrong_suggestion_corrected": ("Wrong suggestions corrected", "Wrong suggestions with a right final answer"),
    "self_correction": ("Self-corrections", "Wrong first answers that ended right"),
    "harmful_switch": ("Harmful switches", "Right first answers that ended wrong"),
    "abstention": ("Abstentions", "Final answers of “can't judge”"),
    "extraction_failure": ("Unreadable documents", "Reviews of a text that the parser or the reviewer found unusable"),
}


@dataclass(frozen=True)
class Rate(Estimate):
    """A workflow measure. In a report, `rows` opens the items that it counted."""

    rows: Annotated[str | None, Field(exclude_if=lambda rows: rows is None)] = None


@dataclass(frozen=True)
class EvidenceRate(Rate):
    """A measure of evidence, with the `bounds` that pending items could move it to, if any could."""

    bounds: Range | None = None


class Rates(Figures):
    @property
    def rates(self) -> dict[str, Estimate]:
        """Each measure that it has, by name, in the order of MEASURES."""
        return {name: getattr(self, name) for name in MEASURES if name in type(self).model_fields}


class BlindWorkflow(Rates):
    """The measures that do not say how often a model is wrong, which a lead may see while blind."""

    missed_evidence: EvidenceRate
    missed_evidence_blind: EvidenceRate
    false_evidence: EvidenceRate
    self_correction: Rate
    harmful_switch: Rate
    abstention: Rate
    extraction_failure: Rate
    median_seconds: float | None


class Workflow(BlindWorkflow):
    """What reviewers missed, what suggestions did to their answers, and how long they took."""

    misleading_offered: Rate
    misleading_followed: Rate
    wrong_suggestion_corrected: Rate


def compute(data: ReportData, with_rows: bool = True) -> Workflow:
    """Measure the blind and revised answers. Only a snapshot has a row index in which to open their rows."""
    rows = data.rows
    revised = rows.counted(Answer.Stage.REVISED)
    item, answers = _first_and_final(data, revised)
    visit_item, opened = visits(rows, rows.blind)
    result = measures.workflow(answers, opened)
    if not revised.item.size:
        reason = "Not tested: nobody has kept or revised an answer after seeing suggestions."
        result.rates.update(dict.fromkeys(NEEDING_REVISIONS, Estimate(reason=reason, count=0)))
    # With items in the place of families, each measure gives back the items that it counted.
    by_item = measures.rate_measures(replace(answers, family=item), replace(opened, family=visit_item))
    rates: dict[str, Rate] = {}
    for name, measure in by_item.items():
        opens = data.row_index.mark(name, name.replace("_", " ").capitalize(), measure.family[measure.outcome])
        rates[name] = Rate(**vars(result.rates[name]), rows=opens if with_rows else None)
    for name, bounds in measures.evidence_bounds(answers, opened, data.reference.pending[item], item).items():
        rates[name] = rate = EvidenceRate(**vars(rates[name]), bounds=bounds)
        # Only a ruling or a revision can set an answer apart from a reference that the blind answers made.
        checked = rows.items.having(Status.ADJUDICATED)
        checked[revised.item] |= name != "missed_evidence_blind"
        if data.reference.from_answers and rate.value == 0 and not checked[by_item[name].family].any():
            rates[name] = replace(rate, value=None, low=None, high=None, reason=OWN_REFERENCE)
    return Workflow.model_validate({**rates, "median_seconds": result.median_seconds})


def suggested(rows: Rows) -> Ints:
    """For each item, the label of the run that the study suggests from, or NONE."""
    seen = rows.suggesting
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


def _first_and_final(data: ReportData, revised: Answers) -> tuple[Ints, measures.Answers]:
    rows, blind, width = data.rows, data.rows.blind, max(len(data.rows.reviewers), 1)
    blind_keys, revised_keys = (answers.item * width + answers.reviewer for answers in (blind, revised))
    keys = np.r_[blind_keys, revised_keys]
    last = last_of_each(keys)
    (item, reviewer), final = np.divmod(keys[last], width), np.r_[blind.label, revised.label][last]
    first = np.append(blind.label, NONE)[positions(blind_keys, keys[last])]
    suggestion = np.r_[np.full(len(blind_keys), NONE), revised.suggestion][last]
    # A rating differs from a mean of ratings without being wrong.
    documented = np.where(rows.items_where(lambda scheme: scheme.cites_evidence), rows.labels[DOCUMENTED], NONE)
    reference = np.where(rows.items_where(lambda scheme: scheme.has_classes), data.reference.label, NONE)
    return item, measures.Answers(
        family=rows.items.family[item],
        reviewer=reviewer,
        reference=reference[item],
        suggestion=np.where(suggestion == NOT_RECORDED, suggested(rows)[item], suggestion),
        first=first,
        final=final,
        documented=documented[item],
    )


def pending_range(rate: Estimate) -> str:
    """Say what a measure could become, or nothing if no pending item can move it."""
    bounds = rate.bounds if isinstance(rate, EvidenceRate) else None
    return f"{span(bounds)} once the pending answers are settled" if bounds else ""


def lines(report: Report) -> Iterator[str]:
    rates = [(name, rate) for name, rate in report.workflow.rates.items() if rate.n]
    if rates:
        yield ""
        yield "Workflow" + (" (against a reference that these answers built)" * report.reference.from_answers)
        for name, rate in rates:
            said = [in_full(rate, report.units).removesuffix("."), pending_range(rate)]
            yield f"  {MEASURES[name][0]}: {'; '.join(filter(None, said))}"
    if (seconds := report.workflow.median_seconds) is not None:
        yield f"  Median review time: {duration(seconds)}"


def sheets(report: Report) -> Iterator[Sheet]:
    rates = report.workflow.rates
    rows = [[name, *cells(rate)] for name, rate in rates.items()]
    for name, rate in rates.items():
        if isinstance(rate, EvidenceRate) and rate.bounds:
            rows += [[f"{name}_at_best", rate.bounds[0]], [f"{name}_at_worst", rate.bounds[1]]]
    yield Sheet("Workflow", ("measure", *ESTIMATE_COLUMNS), [*rows, ["median_seconds", report.workflow.median_seconds]])


WORKFLOW = Section(template="report/workflow.html", fold="review", lines=lines, sheets=sheets)
