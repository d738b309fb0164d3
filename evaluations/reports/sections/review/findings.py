"""Says what the reference and the review behind it do not support."""

from collections.abc import Iterator
from operator import itemgetter

from evaluations.reports.report import QuestionSection, Report
from evaluations.reports.row_index import query
from evaluations.reports.sections.review.figures import CarriedOver, ReferenceUsed, StatusCounts, question_alphas
from evaluations.reports.values import Check, Finding, Severity, Units
from evaluations.reports.wording import count, decimal, families, label, listed, percent, question_name, span, where
from evaluations.stats.clusters import MIN_FAMILIES

LOW_SUPPORT = 10
LOW_ALPHA = 0.667  # below it, Krippendorff advises against even tentative conclusions
RULINGS = {
    "after_unblinding": "after the lead had unblinded",
    "after_suggestions": "after the lead had seen suggestions",
    "by_own_reviewer": "by one of their own reviewers",
}


def findings(report: Report) -> Iterator[Finding]:
    reference = report.reference
    if not reference.labelled:
        if report.models or not any(person.answers for person in report.people):
            step = "Review some cases, or import labels at the stage “reference” and choose the imported reference."
            yield Finding("no_reference", "serious", "Nothing has a reference label, so nothing is scored.", step)
    else:
        yield from _origins(reference)
    if pending := reference.pending:
        yield Finding(
            "pending_items",
            "caution",
            f"The reference is pending on {count(pending, 'answer')}. Disputed ones tend to be the hard ones, and "
            "scores leave them out" + ", but for a tool's mean rating" * bool(report.comparison) + ".",
            "Rule on them. Until then, quote the worst and best case beside each score.",
            query(pending="yes"),
        )
    if 0 < (number := report.units.families) < MIN_FAMILIES:
        text = f"The report covers {families(number, report.units)}: too few documents to conclude."
        yield Finding("few_families", "serious", text, f"Add independent documents, to at least {MIN_FAMILIES}.")
    else:
        yield from _few_labelled_families(report)
    for section in report.leading_sections:
        yield from _support(section, where(report, section))
    yield from _agreement(report)
    yield from _process(report)


def _origins(reference: ReferenceUsed) -> Iterator[Finding]:
    step = "Have people review a sample blind, and score against their answers."
    for origin, code, maker, meaning in (
        ("model", "model_made_reference", "A model", "shows how well that model is reproduced, not what is right"),
        ("mixed", "model_made_reference", "A model or a rule, with others,", "is not a score against people alone"),
        ("rule", "rule_made_reference", "A rule", "may show only that the rule is reproduced"),
    ):
        if made := reference.origin.get(origin):
            text = f"{maker} made {made:,} of the {count(reference.labelled, 'reference label')}."
            severity: Severity = "serious" if origin == "model" else "caution"
            yield Finding(code, severity, f"{text} A score on them {meaning}.", step, query(origin=origin))


def _few_labelled_families(report: Report) -> Iterator[Finding]:
    """Warn where a large study still rests, so far, on a few families."""
    estimates = [
        estimate
        for section in report.leading_sections
        for estimate in [entry.accuracy for entry in section.models] or [section.agreement.raw]
    ]
    fewest = min((estimate.families for estimate in estimates if estimate.families), default=MIN_FAMILIES)
    if fewest < MIN_FAMILIES:
        text = f"Some figures rest on {families(fewest, report.units)}: too few documents to conclude."
        yield Finding("few_families", "serious", text, f"Review or predict at least {MIN_FAMILIES} independent cases.")


def _support(section: QuestionSection, place: str) -> Iterator[Finding]:
    if not section.kind.has_classes or not section.labelled:
        return
    if untested := [name for name, rows in section.support.items() if not rows]:
        yield Finding(
            "untested_class",
            "caution",
            f"The reference never says {listed(map(label, untested))}{place}. That is not tested, neither passed nor "
            "failed.",
            "Add cases in which it occurs before relying on a model or a reviewer to find it.",
        )
    if low := {name: rows for name, rows in section.support.items() if 0 < rows < LOW_SUPPORT}:
        said = listed(f"{label(name)} has {count(rows, 'example')}" for name, rows in low.items())
        yield Finding(
            "low_support",
            "caution",
            f"There are too few examples to estimate a rate{place}: {said}.",
            f"Collect at least {LOW_SUPPORT} examples of each, from different documents, before changing the model.",
        )


def _agreement(report: Report) -> Iterator[Finding]:
    """Question by question, the lowest first. A pool's alpha can be high when every question's is low."""
    alphas = [(section.agreement.alpha.value, section) for section in report.questions.values()]
    low = sorted(
        ((alpha, each) for alpha, each in alphas if alpha is not None and alpha < LOW_ALPHA), key=itemgetter(0)
    )
    if not low:
        return
    text, (lowest, worst) = "Agreement between reviewers is too low to rely on", low[0]
    if len(alphas) == 1:
        text += f": alpha is {decimal(lowest)}."
    else:
        text += (
            f" for {listed(f'{question_name(report, section)} (alpha {decimal(alpha)})' for alpha, section in low)}."
        )
    confusions = worst.confusions
    if confusions and not worst.kind.paired:
        who = "On the first, they" if len(low) > 1 else "They"
        text += f" {who} most often confuse {listed(map(label, confusions[0].labels))}."
    step = "Read the disputes, sharpen the guidance, and review those cases again."
    yield Finding("low_agreement", "caution", text, step, confusions[0].rows if confusions else None)


def _process(report: Report) -> Iterator[Finding]:
    reference, status = report.reference, report.status
    for flag, when in RULINGS.items():
        if ruled := reference.rulings.get(flag):
            text = f"{count(ruled, 'reference label')} came from a ruling made {when}."
            step = "Have another lead, still blind, check those rulings."
            yield Finding(f"ruled_{flag}", "note", text, step, query(**{flag: "yes"}))
    if reference.source == "review" and status.single:
        text = f"{count(status.single, 'reference label')} came from one reviewer, unchecked."
        step = "Ask for two reviewers on at least a sample, to measure agreement."
        if planned := report.savings and report.savings.by_overlap and status.agreed:
            step = "Read the agreement on the cases that overlap: it says how far one reviewer can be trusted."
        yield Finding("single_reviewer", "note" if planned else "caution", text, step, query(status="single"))
    stopped = report.savings and report.savings.has_stopped
    if reference.source == "review" and reference.labelled and status.open and not stopped:
        share = percent(status.open / sum(dict(status).values()))
        text = f"The review is unfinished on {count(status.open, 'answer')} ({share}), so these figures can move."
        yield Finding("open_items", "note", text, "Finish the review before deciding.", query(status="open"))
    if carried := report.carried_over:
        text = f"{describe_carried(carried)} Their answers count in the scores, and not again in agreement or time."
        step = "If the standard has changed since, give the question a new version."
        yield Finding("carried_over", "note", text, step, carried.rows)
    if objected := reference.objected:
        text = f"A reviewer's objection is open on {count(objected, 'ruling')}. Each counts as ruled, but may change."
        yield Finding("open_objections", "caution", text, "Under Disagreements, rule again or uphold the ruling.")
    if dropped := reference.dropped:
        text = f"Since {reference.source} was frozen, {count(dropped, 'answer')} of it went out of the study."
        yield Finding("dropped_items", "caution", text, "Those are not scored. Freeze a new set, or restore them.")
    if advised := report.advised_answers:
        text = (
            f"A lead's reply about the case came before {count(advised, 'answer')}. Such advised answers are left out "
            "of agreement and confirm no other, but count as preferences, tags and a trial's answers."
        )
        yield Finding("advised_answers", "note", text, "Read those replies in the inbox.", query(advised="yes"))
    if uncounted := report.uncounted_answers:
        text = f"A model or a rule gave {count(uncounted, 'answer')}, which agreement and the reference leave out."
        step = "To score the model against people, import its answers as predictions."
        yield Finding("uncounted_answers", "note", text, step)
    if excluded := report.excluded_cases:
        text = f"Leads excluded {count(excluded, 'case')} from every figure."
        yield Finding("excluded_cases", "note", text, "Check that the reasons do not remove only the hard cases.")
    if discarded := report.discarded_reviewers:
        text = f"Leads discarded {count(report.discarded_answers, 'answer')} by {count(discarded, 'reviewer')}."
        yield Finding(
            "discarded_answers", "note", text, "Check that the reasons do not remove only those who differed."
        )


def describe_carried(carried: CarriedOver) -> str:
    if not carried.outputs:
        return f"Carried over from identical outputs: {count(carried.items, 'comparison')}."
    tools = listed(f"{number:,} of {tool}" for tool, number in carried.tools.items())
    return f"Carried over from identical outputs, with no new review: {count(carried.outputs, 'output')} ({tools})."


MAKERS = {"human": "people", "model": "a model", "rule": "a rule", "mixed": "several kinds of reviewer together"}


def checks(report: Report) -> Iterator[Check]:
    yield _origin(report.reference, report.status)
    yield _class_support(report)
    yield _unit(report.reference.units if report.reference.labelled else report.units, report.units)
    yield Check("fresh", "No model scored", "warn", "There is no score for training data to inflate.")
    yield Check("task", "No model scored", "warn", "There are no predictions to hold against the labels.")


def _origin(reference: ReferenceUsed, status: StatusCounts) -> Check:
    # Whoever reads a report is unblinded, so the blind review has to be someone else's.
    origins = reference.origin
    if not origins:
        return Check("origin", "Nobody yet", "warn", "Nothing has a reference label.", "invite_reviewers")
    if set(origins) == {"human"}:
        if not reference.from_answers:
            return Check("origin", "People", "good", "The labels were imported, so how they were made is not known.")
        if reference.source == "review" and status.single:
            return Check("origin", "One person each", "warn", "Nobody checked those labels.")
        return Check("origin", "People", "good", "Only blind answers and leads' rulings made it.")
    if set(origins) in ({"model"}, {"rule"}):
        maker = MAKERS[next(iter(origins))].capitalize()
        return Check("origin", maker, "bad", "A score measures reproduction of those labels.", "invite_reviewers")
    shares = listed(f"{rows:,} by {MAKERS[origin]}" for origin, rows in origins.items())
    return Check("origin", "Not only people", "warn", f"Labels made: {shares}.", "invite_reviewers")


def _class_support(report: Report) -> Check:
    classed = [section for section in report.leading_sections if section.kind.has_classes]
    support = [rows for section in classed for rows in section.support.values()]
    if not support:
        labelled = report.reference.labelled
        text = "These questions have no labels to cover."
        return Check("support", count(labelled, "settled answer"), "good" if labelled >= LOW_SUPPORT else "warn", text)
    untested, low = support.count(0), sum(0 < rows < LOW_SUPPORT for rows in support)
    answer = f"{len(support) - untested} of {len(support)} labels"
    if not untested and not low:
        return Check("support", answer, "good", f"Every label has at least {LOW_SUPPORT} examples.")
    gaps = [f"{untested} {'is' if untested == 1 else 'are'} not tested"] if untested else []
    gaps += [f"{low} {'has' if low == 1 else 'have'} fewer than {LOW_SUPPORT} examples"] if low else []
    return Check("support", answer, "warn", f"Of the labels, {listed(gaps)}.", "add_cases" if any(support) else None)


def _unit(units: Units, covered: Units) -> Check:
    counted, apart = families(units.families, units), units.cases == units.families
    rest = f" Nothing is settled or pending on {count(n, 'more case')}." if (n := covered.cases - units.cases) else ""
    unit = "cases" if apart else "families of related cases"
    text = f"Intervals count {unit}, not the {count(units.items, 'question')} asked."
    if units.families < MIN_FAMILIES:
        return Check("unit", counted, "bad", f"{text} That is too few to conclude.{rest}", "add_cases")
    if units.families == units.items:
        text = "Each case counts as independent. Give related cases one family, or intervals will be too narrow."
    return Check("unit", counted, "good" if units.families >= 3 * MIN_FAMILIES else "warn", text + rest)


def headline(report: Report) -> str:
    """Say how well reviewers agree, for a report that scores nothing."""
    asked = [section for section in report.questions.values() if not section.kind.free_text]
    items = sum(section.units.items for section in asked)
    paired = sum(section.agreement.raw.n for section in asked)
    if measured := len(question_alphas(report.questions.values())):
        said = f"Agreement between blind reviewers has an alpha of {alpha_range(report)}"
        said += f" across {measured} questions" * (measured > 1)
        return said + f", on the {paired:,} of {items:,} answered twice" * (paired < items) + still_pending(report)
    if paired:
        said = "Reviewers gave one answer throughout" + " each question" * (len(asked) > 1)
        said += f", on {paired:,} of {count(items, 'answer')}" * (paired < items)
        return f"{said}, so agreement beyond chance cannot be measured"
    if labelled := report.reference.labelled:
        share = f"{labelled:,} of " * (labelled < items) + count(max(items, labelled), "answer")
        return f"{share} labelled, with no second blind answer to check them against"
    return "Nothing has a reference label yet, so there is nothing to score"


def still_pending(report: Report) -> str:
    pending = report.reference.pending
    return f", with {count(pending, 'answer')} still pending" if pending else ""


def alpha_range(report: Report) -> str:
    return span(question_alphas(report.questions.values()), decimal)
