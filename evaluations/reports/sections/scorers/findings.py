"""The audit of scorers in words."""

from collections.abc import Iterator

from evaluations.reports.report import Report
from evaluations.reports.sections.scorers.figures import SampleUsed, ScorerAudit, ScorerScores
from evaluations.reports.values import Check, Finding
from evaluations.reports.wording import count, fraction, listed, percent
from evaluations.stats.estimate import Estimate

ONLY_A_SAMPLE = (
    "reviewers saw only a sample of the outputs, which favours those that scorers dispute and does not pair "
    "the tools on the same cases"
)
PROBED = {"paraphrase": "passes {} paraphrases", "decoy": "catches {} decoys"}


def headline(report: Report) -> str | None:
    for section in report.scorers.values():
        sample, rate = section.sample, section.pass_rate
        scorer = sample and next((each for each in section.scorers if each.model == sample.scorer), None)
        if sample and scorer and (section.unresolved or rate.value is None):
            return f"{section.reviewed:,} of the {count(sample.drawn, 'sampled output')} have a verdict so far"
        if scorer:
            said = f"{scorer.name} passes {percent(scorer.pass_rate.value)} of outputs"
            order = ", and would put the tools in another order" * bool(scorer.reversals)
            return f"{said}; reviewers would pass {rate_with_limits(rate)}{order}"
    return None


def findings(report: Report) -> Iterator[Finding]:
    if any(section.sample and len(section.tools) > 1 for section in report.scorers.values()):
        dropped = any(section.sample and section.sample.dropped for section in report.scorers.values())
        step = (
            f"Compare the corrected pass rates. For a winner, {'drop the sample and ' * (not dropped)}review the rest."
        )
        yield Finding("no_winner", "caution", f"No winner: {ONLY_A_SAMPLE}.", step)
    for section in report.scorers.values():
        if sample := section.sample:
            yield from _about_the_sample(section, sample)
        for scorer in section.scorers:
            yield from _about_the_order(section, scorer)
        for kind, probes in section.probes.items():
            weak = [
                f"{name} {PROBED[kind].format(fraction(result.right))}"
                for name, result in probes.scorers.items()
                if result.right.value is not None and result.right.value < 1
            ]
            if weak:
                text = f"{listed(weak)}. The tests are made up: this is a weakness of design, not an observed failure."
                yield Finding(f"{kind}_probes_missed", "note", text, "See whether real outputs have the same form.")


def _about_the_sample(section: ScorerAudit, sample: SampleUsed) -> Iterator[Finding]:
    yield Finding(
        "stratified_sample",
        "note",
        f"Reviewers were given {sample.drawn:,} of {count(section.outputs, 'output')}, with more of those on "
        "which scorers disagree. Only the audit of scorers weights them back to all outputs.",
        "Read counts and agreement elsewhere in this report as facts about the reviewed outputs alone.",
    )
    if sample.dropped:
        text = "The sample was dropped. Until the rest is reviewed, estimates still rest on the drawn outputs alone."
        yield Finding("sample_dropped", "note", text, "Review the outputs that it passed over.")
    if section.unresolved:
        text = f"{count(section.unresolved, 'sampled output')} without a verdict widen every interval of the audit."
        yield Finding("sample_unfinished", "caution", text, "Finish the review and settle its disagreements.")
    if sample.newer:
        text = f"The audit leaves out {count(sample.newer, 'output')} that came after the last draw."
        step = "Finish the review." if sample.dropped else "Top up the sample."
        yield Finding("outputs_after_sample", "caution", text, step)


def _about_the_order(section: ScorerAudit, scorer: ScorerScores) -> Iterator[Finding]:
    if pairs := scorer.reversals:
        clear = any(pair.clear for pair in pairs)
        order = listed(f"{pair.above} above {pair.below}" for pair in pairs)
        yield Finding(
            "correction_changes_order",
            "serious" if clear else "caution",
            f"{scorer.name} puts {order}. Corrected by the reviewers, the order is the other way round"
            + ("." if clear else ", though the intervals do not settle it."),
            "Do not rank tools by this scorer." if clear else "Review more outputs before you rank the tools.",
        )


def checks(report: Report) -> Iterator[Check]:
    """Answer two of the six questions where a sample leaves scorers no plain score to rest them on."""
    scorers = [scorer for section in report.scorers.values() if section.sample for scorer in section.scorers]
    if not scorers or any(section.models for section in report.questions.values()):
        return
    yield Check("fresh", "Not checked", "warn", "A scorer that was tuned on these outputs will look better than it is.")
    if lacking := [scorer.name for scorer in scorers if scorer.no_verdict.count]:
        yield Check("task", "In part", "warn", f"Some outputs have no verdict from {listed(lacking)}.")
    else:
        yield Check("task", "Yes", "good", "Every scorer passed or failed every output.")


def rate_with_limits(estimate: Estimate) -> str:
    if estimate.value is None:
        return "(not tested)"
    return f"{percent(estimate.value)} ({percent(estimate.low)} to {percent(estimate.high)})"
