"""The data sheet of a reference set: who made its labels, how, and what they can carry."""

from collections.abc import Iterator

from django.db.models import Count, Q

from evaluations.corpus.sampled_items import is_skewed_by_sample
from evaluations.corpus.splits import cut_families
from evaluations.models import Case, Exposure, Item, Question, ReferenceSet, Reviewer
from evaluations.references import audit_sheet
from evaluations.references.anonymity import NameRemover
from evaluations.references.guidance_sheet import guidance_lines
from evaluations.references.markdown import escape, name_of, table
from evaluations.references.tally import Tally
from evaluations.schemes.answers import RULING_FLAGS
from evaluations.schemes.status import Queue, Status
from evaluations.studies.overlap import Overlap
from evaluations.studies.questions import current_questions

LOW_SUPPORT = 10
MOST_LISTED = 50

FILES = {
    "reference.jsonl, reference.csv": "One row an item. An open or pending item has no label. `name` is its "
    "document's file, and `quotes` has the text and page of each span",
    "cases.jsonl, outputs.jsonl": "The texts. Spans are code points of the output (of its context, for a question that "
    "judges retrieval), or else of the case's text",
    "pictures.zip": "If those name any `pictures`: each one as a PNG, under that name",
    "questions.jsonl": "What was asked",
    "answers.jsonl": "Each reviewer's latest answer at each stage. In a note, `[reviewer]` stands for a name",
    "rulings.jsonl": "Every decision by a lead, the oldest first",
    "excluded.jsonl": "The cases that were left out, with the reason",
    "manifest.json": "Each file's SHA-256. `blindreview verify FOLDER` checks them",
}


def datasheet(reference: ReferenceSet, tally: Tally) -> str:
    """Write the data sheet as Markdown. Call it within the view that the tally was counted in."""
    study = reference.study
    questions = [question for question in current_questions(study) if question.scheme.adjudicated]
    sections = {
        "Who made the labels": _makers(reference, tally),
        "Questions": _questions(questions, tally),
        "Guidance": guidance_lines(study, tally),
        "Status": _status(questions, tally),
        "Support": _support(questions, tally),
        "Agreement": _agreement(questions, tally),
        "Roles held": _roles(reference, tally),
        "Exclusions": _exclusions(tally),
        "Exposures": _exposures(reference),
        "Splits": _splits(reference),
        "Audit": audit_sheet.audit_lines(reference),
        "Freshness": audit_sheet.look_lines(reference),
        "Mapped labels": audit_sheet.mapping_lines(reference),
        "Files": ["\n".join(f"- {name}: {meaning}." for name, meaning in FILES.items())],
    }
    blocks = [
        f"# {escape(study.title)}: reference set {reference.name}",
        f"Frozen on {reference.frozen_at:%Y-%m-%d at %H:%M} UTC by {name_of(reference, reference.frozen_by_id)}. "
        f"Items: {tally.items:,}, of which {tally.origins.total():,} have a label. "
        f"Cases: {tally.cases:,}. Families, the independent units: {tally.families:,}.",
    ]
    for title, paragraphs in sections.items():
        blocks += [f"## {title}", *paragraphs]
    return "\n\n".join(blocks) + "\n"


def _makers(reference: ReferenceSet, tally: Tally) -> Iterator[str]:
    if reference.source == "imported":
        yield "The labels were imported at stage `reference`, not made by review here. Conflicting ones give no label."
    else:
        overlap = Overlap.of(reference.study)
        wanted = f"{overlap.reviewers} wanted for each item"
        wanted += f" in a random {100 * overlap.share:g}% of families, and 1 in the rest" * overlap.is_partial
        yield (
            f"The labels come from blind answers ({wanted}) and leads' rulings. "
            "A majority settles nothing, and an answer revised after suggestions makes no label."
        )
    yield table(("Origin", "Labels"), sorted(tally.origins.items()))
    if not_human := tally.origins.total() - tally.origins["human"]:
        yield (
            f"**A model or a rule made or helped to make {not_human:,} of the {tally.origins.total():,} labels.** "
            "A score against those shows likeness to that model or rule, not agreement with people."
        )
    if tally.imported_answers:
        yield (
            f"Imported answers: {tally.imported_answers:,} of {tally.answers:,}. "
            "Blindreview did not see them made, and cannot vouch that they were blind."
        )
    if tally.carried:
        yield (
            f"Items carried over from an identical output: {tally.carried:,} of {tally.items:,}. Their answers and "
            "rulings stand under the output in `carried_from`, and count once in support and agreement. "
            "A pair of identical outputs ties."
        )
    if ruled := tally.counts()["status"][Status.ADJUDICATED]:
        yield table(
            ("Labels from a ruling", "After seeing suggestions", "After unblinding", "By one of the item's reviewers"),
            [(ruled, *(tally.flags[flag] for flag in RULING_FLAGS))],
        )
    if reference.source != "imported":
        yield from _second_thoughts(reference)


def _second_thoughts(reference: ReferenceSet) -> Iterator[str]:
    items = Item.objects.filter(study=reference.study, retired=False, case__exclusion="")
    if objected := items.filter(queue=Queue.OBJECTION).count():
        yield (
            f"Rulings with an open objection from a reviewer: {objected:,}. "
            "Each has the label that was ruled, which a later set may change."
        )
    if sent_back := items.exclude(sent_back_at=None).count():
        yield (
            f"Items that a lead chose to send back for a second review: {sent_back:,}. "
            "A blind second answer counts beside the earlier ones. Any other is a revision."
        )


def _questions(questions: list[Question], tally: Tally) -> Iterator[str]:
    rows = []
    for question in questions:
        scheme, wording = question.scheme, question.scheme.prompt
        if scheme.numeric:
            wording += f" (ratings agree within {scheme.widest_gap:g})"
        rows.append((wording, question.key, tally.labelled[question.pk]))
    yield table(("Wording", "Key", "Items with a label"), rows)


def _status(questions: list[Question], tally: Tally) -> Iterator[str]:
    rows = [(question.key, *(tally.statuses[question.pk][status] for status in Status)) for question in questions]
    yield table(("Question", *map(str.capitalize, Status)), [*rows, ("All", *tally.counts()["status"].values())])
    yield "`single` rests on one answer. Preferences, tags and texts have no status: see answers.jsonl."
    if questions and is_skewed_by_sample(questions[0].study):
        yield (
            "Reviewers were given a sample that favours outputs on which automatic scorers disagree, so the share of "
            "each label here is not that of all outputs. "
            "Unlabelled items outside the sample have no status, or are open if it was dropped."
        )


def _support(questions: list[Question], tally: Tally) -> Iterator[str]:
    rows = []
    for question in questions:
        support = tally.support[question.pk]
        for label in question.scheme.vocabulary:
            note = "not tested" if not support[label] else "low support" if support[label] < LOW_SUPPORT else ""
            rows.append((question.key, label, support[label], note))
        if question.scheme.numeric and support:
            ratings = [float(label) for label in support]
            better = question.scheme.stated_better
            note = f"{better} is better" if better else ""
            rows.append((question.key, f"{min(ratings):g} to {max(ratings):g}", support.total(), note))
    yield table(("Question", "Label", "Items", "Note"), rows)


def _agreement(questions: list[Question], tally: Tally) -> Iterator[str]:
    rows, agreements = [], [tally.agreement(question) for question in questions]
    if len(alphas := [found.alpha for found in agreements if found.alpha is not None]) > 1:
        yield f"Over {len(alphas)} questions, alpha runs from {min(alphas):.3f} to {max(alphas):.3f}."
    for question, found in zip(questions, agreements, strict=True):
        undefined = "undefined: " + ("every answer is the same" if found.units else "no item has two answers")
        raw = undefined if found.raw is None else f"{found.raw:.1%}"
        rows.append((question.key, found.units, raw, undefined if found.alpha is None else f"{found.alpha:.3f}"))
    yield table(("Question", "Items with two or more answers", "Raw agreement", "Krippendorff's alpha"), rows)
    yield "From blind answers alone, without abstentions. The study's report gives the intervals."
    if tally.advised:
        yield f"Blind answers left out as `advised`, since they followed a lead's reply: {tally.advised:,}."


def _roles(reference: ReferenceSet, tally: Tally) -> Iterator[str]:
    rows = []
    for reviewer in Reviewer.objects.filter(study=reference.study):
        given = tally.given[reviewer.pk]
        others = given.total() - given["blind"] - given["ruling"]
        unblinded = "no" if reviewer.unblinded_through is None else "yes"
        role = reviewer.role or "imported"
        rows.append((name_of(reference, reviewer.pk), role, given["blind"], others, given["ruling"], unblinded))
    yield table(("Reviewer", "Role", "Blind answers", "Other answers", "Decisions", "Unblinded"), sorted(rows))


def _exclusions(tally: Tally) -> Iterator[str]:
    yield f"Cases excluded, whose items are in no count above: {tally.exclusions.total():,}."
    if tally.exclusions:
        yield table(("Commonest reasons", "Cases"), tally.exclusions.most_common(MOST_LISTED))
    if tally.discarded.reviewers:
        reviewers, answers = tally.discarded
        yield f"Reviewers discarded: {reviewers:,}. Their blind answers, which are in no count above: {answers:,}."


def _exposures(reference: ReferenceSet) -> Iterator[str]:
    about_this_set = Q(case=None) | Q(case__exercise="") | Q(kind=Exposure.Kind.UNBLINDED)
    exposures = Exposure.objects.filter(about_this_set, study=reference.study)
    counts = exposures.values_list("kind").annotate(Count("reviewer", distinct=True), Count("pk")).order_by("kind")
    yield "What people had seen of what is hidden, when this set was frozen."
    yield table(("Seen", "Members", "Times"), counts)
    unblindings = exposures.filter(kind=Exposure.Kind.UNBLINDED).order_by("pk")[:MOST_LISTED]
    remove_names = NameRemover(reference.study)
    rows = [
        (f"{each.at:%Y-%m-%d %H:%M}", name_of(reference, each.reviewer_id), remove_names(each.reason))
        for each in unblindings
    ]
    if rows:
        yield table(("First unblindings (UTC)", "By", "Reason"), rows)


def _splits(reference: ReferenceSet) -> Iterator[str]:
    cases = Case.objects.filter(study=reference.study, exclusion="")
    counts = cases.values_list("split").annotate(Count("pk"), Count("family", distinct=True)).order_by("split")
    yield table(("Split", "Cases", "Families"), [(split or "none", *rest) for split, *rest in counts[:MOST_LISTED]])
    if cut := cut_families(reference.study).count():
        yield f"**Families with cases in more than one split: {cut:,}.** Those splits are not independent."
