"""Reads everything that the comparison of tools needs beyond the rows."""

import json
from dataclasses import dataclass

import numpy as np

from evaluations.conversations.parts import Transcript
from evaluations.corpus.carried_items import Sharing
from evaluations.corpus.flags import severity_of
from evaluations.models import Answer, Item, Output, Terms
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import Rows
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections.tools import bias, distributions, scores, service, verdict
from evaluations.reports.sections.tools.figures import FailedRun, GivenTag, RulesVersion, WorstOutput
from evaluations.reports.sections.tools.gradebook import Gradebook, read_gradebook
from evaluations.reports.sections.tools.grades import NO_ITEM, Results, ScoreUnits
from evaluations.reports.sections.tools.late_acts import LateActReader, WithoutLateActs
from evaluations.reports.sections.tools.rule_wording import history
from evaluations.schemes.decision import Costs
from evaluations.stats.clusters import Ints, group
from evaluations.studies.terms import current_costs, current_rules, versions

WORST_SHOWN = 3


@dataclass(frozen=True)
class ToolRecords:
    """A study's outputs. `details` is None if a sample skews the review, or no question scores the tools."""

    outputs: Outputs
    # Each case's round, from 0.
    rounds: Ints
    details: "ComparisonRecords | None"


@dataclass(frozen=True)
class ComparisonRecords:
    """What comparing the tools takes."""

    gradebook: Gradebook
    # By tool: without what is late for its pairs with earlier tools; and for itself, if there are rules.
    blind: dict[str, WithoutLateActs | None]
    blind_by_tool: dict[str, WithoutLateActs | None]
    primary_edited: bool
    # By question.
    fields: dict[str, scores.Fields]
    tags: dict[str, distributions.Severities]
    places: bias.Places
    guesses: bias.Guesses
    costs: Costs
    history: list[RulesVersion]
    # The tools whose results nobody who set the rules had seen.
    rules_blind_for: list[str]
    # By tool.
    failed_runs: dict[str, list[FailedRun]]
    worst: dict[str, list[WorstOutput]]


def read_tool_records(data: ReportData, outputs: Outputs, *, with_examples: bool = True) -> ToolRecords | None:
    """Give None for a study without outputs. The examples of each tool's worst are slow, and move no verdict."""
    if not outputs:
        return None
    rows, rounds = data.rows, verdict.read_rounds(data.rows)
    if rows.sample:
        return ToolRecords(outputs, rounds, None)
    gradebook = read_gradebook(rows, data.reference, outputs, current_rules(rows.study))
    return ToolRecords(outputs, rounds, _read_comparison(gradebook, with_examples) if gradebook.scopes else None)


def _read_comparison(gradebook: Gradebook, with_examples: bool) -> ComparisonRecords:
    rows, outputs, scopes, late = gradebook.rows, gradebook.outputs, gradebook.scopes, LateActReader(gradebook)
    tools, primary = list(enumerate(outputs.tools)), gradebook.primary[0]
    return ComparisonRecords(
        gradebook=gradebook,
        blind=late.read_pairs(),
        blind_by_tool={name: late.read([code]) for code, name in tools if gradebook.rules},
        primary_edited=primary is not None and verdict.edited_after_unblinding(rows, primary),
        fields={key: scores.read_fields(rows, scope) for key, scope in scopes.items() if scope.scheme.fields},
        tags={key: distributions.read_tags(rows, key) for key, scope in scopes.items() if scope.scheme.tagged},
        places=bias.read_places(gradebook),
        guesses=bias.read_guesses(rows, outputs),
        costs=current_costs(rows.study),
        history=history(rows.study, list(versions(rows.study, Terms.Kind.RULES))),
        rules_blind_for=late.rules_blind_for(),
        failed_runs={name: service.read_failed_runs(outputs, code) for code, name in tools},
        # Only the grades can say which few texts to read. The gradebook keeps them for the figures.
        worst={
            name: _read_worst(rows, gradebook.shown(gradebook.leading, code).results(code))
            for code, name in tools
            if with_examples
        },
    )


def _read_worst(rows: Rows, own: Results) -> list[WorstOutput]:
    """The lowest graded of those that fall short of the best grade. Failed runs have nothing to show."""
    own = own.where((own.item != NO_ITEM) & ~np.isnan(own.value))
    runs = group(own.output)
    value = runs.sum(own.value) / runs.sum()
    lowest = np.lexsort((rows.cases.order[own.outputs.case[runs.keys]], value))[:WORST_SHOWN]
    lowest = lowest[value[lowest] < 1]
    ids, items = own.outputs.id[runs.keys[lowest]], rows.items.id[own.item[runs.members()[lowest]]]
    graded = map(ScoreUnits.of(own.scheme).score, value[lowest])
    return [_in_full(int(pk), int(item), score) for pk, item, score in zip(ids, items, graded, strict=True)]


def _in_full(output_id: int, item_id: int, score: float) -> WorstOutput:
    output = Output.objects.select_related("case").get(pk=output_id)
    items = Item.objects.filter(case=output.case_id, output=output, retired=False).values_list("pk", flat=True)
    answers = Answer.objects.filter(
        item__in=Sharing(list(items.filter(other=None))).ids | {*items}, stage=Answer.Stage.BLIND
    )
    standing = {(one.item_id, one.reviewer_id): one for one in answers.select_related("item__question").order_by("pk")}
    tags = [
        (tag, severity_of(answer.marks, tag))
        for answer in standing.values()
        if answer.item.question.scheme.tagged and answer.label.startswith("[")
        for tag in json.loads(answer.label)
    ]
    return WorstOutput(
        row=str(Item.objects.get(pk=item_id).uid),
        case=output.case.key,
        run=output.run,
        score=score,
        prompt=output.case.prompt,
        text=output.text,
        parts=list(Transcript.load(output.text, output.parts).parts),
        render=output.study.protocol.render,
        tags=[GivenTag(tag=tag, severity=severity) for tag, severity in dict.fromkeys(tags)],
        notes=list(dict.fromkeys(answer.note for answer in standing.values() if answer.note)),
    )
