"""Chooses the first page's chart: of a trial, of sampled scorers, of tools, of models, or of agreement."""

from collections.abc import Iterator

from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.sections.models.figures import RunScores
from evaluations.reports.sections.models.headline import constant_answer, within_tolerance
from evaluations.reports.sections.review.findings import LOW_ALPHA
from evaluations.reports.sections.tools.findings import RESULTS, compared, tool_measure
from evaluations.reports.sections.trial.findings import VERDICTS, change
from evaluations.reports.sections.workflow import MEASURES
from evaluations.reports.summary.values import Chart, ChartLine, Phrase
from evaluations.reports.summary.versions import across_versions
from evaluations.reports.values import Range
from evaluations.reports.wording import count, decimal, excerpt, fraction, percent, question_name, span

NAME_WORDS = 7


def choose_chart(report: Report) -> Chart | None:
    charts = (draw(report) for draw in (_trial, _sampled_scorers, _tools, _models, _agreement))
    return next((one for one in charts if one and any(line.estimate.value is not None for line in one.lines)), None)


def scored_runs(report: Report) -> list[tuple[QuestionSection, list[RunScores]]]:
    """List each model's runs in each leading section, without the baselines."""
    own = {entry.model for entry in report.without_baselines(report.leading_entries)}
    return [
        (section, runs)
        for section in report.leading_sections
        for model in dict.fromkeys(entry.model for entry in section.models if entry.model in own)
        if (runs := [entry for entry in section.models if entry.model == model and entry.accuracy.n])
    ]


def _unsettled(bounds: Range | None) -> Range | None:
    return bounds if bounds and round(bounds[1] - bounds[0], 9) else None


def _trial(report: Report) -> Chart | None:
    if not (trial := report.trial):
        return None
    lines = [
        ChartLine(name, rate, [Phrase(f"{fraction(rate)} answers")])
        for name, arm in (("With search alone", trial.search), ("With suggestions", trial.assisted))
        for rate in [arm.rates[trial.primary]]
    ]
    firm = not (trial.provisional or trial.simulated)
    tone = "bad" if trial.verdict == "harms" else "good" if trial.verdict == "helps" and firm else "warn"
    verdict = VERDICTS[trial.verdict] + ", provisional" * trial.provisional + ", simulated" * trial.simulated
    title = f"{MEASURES[trial.primary][0]}: {change(trial.difference.rates[trial.primary])}"
    return Chart(title, lines, verdict=Phrase(verdict, tone=tone))


def _sampled_scorers(report: Report) -> Chart | None:
    if not (audit := next((each for each in report.scorers.values() if each.sample), None)):
        return None
    reviewed = [Phrase(f"from {audit.reviewed:,} of {count(audit.outputs, 'output')}")]
    scorers = sorted(audit.scorers, key=lambda scorer: -(scorer.pass_rate.value or 0))
    lines = [ChartLine("Reviewers", audit.pass_rate, reviewed, _unsettled(audit.pass_rate_bounds))]
    lines += [ChartLine(each.name, each.pass_rate, tick=audit.pass_rate.value) for each in scorers]
    return Chart("Outputs passed", lines, tick_means="the reviewers' rate")


def _tools(report: Report) -> Chart | None:
    if not (found := compared(report)):
        return None
    (comparison, section, about), decision = found, report.decision
    threshold = decision.rules.threshold if decision and section.key == comparison.primary else None

    def notes(name: str) -> Iterator[Phrase]:
        tool = section.tools[name]
        yield Phrase(count(tool.score.n, "case"), tool.scored_rows or tool.rows if tool.score.n else None)
        if decision and (result := decision.tools.get(name)) and result.tests:
            words, tone = RESULTS[result.result]
            late = decision.were_set_late_for(name)
            yield Phrase(words + ", by rules set late" * late, tone="warn" if late and tone == "good" else tone)

    lines = [
        ChartLine(name, tool.score, list(notes(name)), _unsettled(tool.score_bounds), threshold)
        for name, tool in section.tools.items()
    ]
    if comparison.winner:
        verdict = Phrase(f"{comparison.winner} wins", tone="accent")
    else:
        verdict = Phrase("Too close to matter" if comparison.state == "too_close" else "No winner", tone="warn")
    title = tool_measure(section) + ", lower is better" * (about.better == "lower")
    say = decimal if section.kind.numeric else percent
    chart = Chart(title, lines, about.range, say, verdict if len(lines) > 1 else None, "what a pass needs")
    return across_versions(report, section, chart)


def _models(report: Report) -> Chart | None:
    if not (scored := scored_runs(report)):
        return None
    lines = sorted((_model_line(report, *each) for each in scored), key=lambda line: -(line.estimate.value or 0))
    sections, verdict = {section.key: section for section, _ in scored}.values(), None
    if report.overall and (comparison := report.overall.model_comparison):
        winner = comparison.winner
        verdict = Phrase(f"{winner} wins", tone="accent") if winner else Phrase("No winner", tone="warn")
    rated = [section for section in sections if section.kind.numeric]
    title = "Agreement with the labels" + (f", ratings {within_tolerance(rated)}" if rated else "")
    classed = [runs[0] for _, runs in scored if runs[0].classes]
    return Chart(title, lines, verdict=verdict, tick_means=constant_answer(classed) if classed else "")


def _model_line(report: Report, section: QuestionSection, runs: list[RunScores]) -> ChartLine:
    """Draw a model's lowest run. Its best would flatter it."""
    entry = min(runs, key=lambda run: run.accuracy.value or 0)
    notes = [] if report.overall else [Phrase(excerpt(question_name(report, section), NAME_WORDS))]
    notes.append(Phrase(count(entry.accuracy.n, "answer"), entry.rows))
    if len(runs) > 1:
        notes.append(Phrase(f"lowest of {len(runs)} runs, {span(run.accuracy.value for run in runs)}"))
    if entry.training == "seen":
        notes.append(Phrase("All seen in training", tone="bad"))
    return ChartLine(entry.model, entry.accuracy, notes, _unsettled(entry.accuracy_bounds), entry.majority_baseline)


def _agreement(report: Report) -> Chart:
    lines = [
        ChartLine(
            excerpt(section.prompt, NAME_WORDS),
            section.agreement.alpha,
            [Phrase(f"{section.agreement.raw.n:,} answered twice", f"{section.rows}&paired=yes")],
            tick=LOW_ALPHA,
        )
        for section in report.questions.values()
        if section.agreement.alpha.value is not None
    ]
    lines.sort(key=lambda line: -(line.estimate.value or 0))
    negative = any(min(line.estimate.value or 0, line.estimate.low or 0) < 0 for line in lines)
    title = "Agreement between reviewers: 1 is always, 0 is chance"
    return Chart(title, lines, (-1 if negative else 0, 1), decimal, tick_means="the least to rely on")
