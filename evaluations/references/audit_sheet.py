"""What a data sheet says of the audit, of looks at sealed results and of mapped labels."""

from collections.abc import Iterator

from evaluations.corpus.stamps import cases_stamp, labels_stamp
from evaluations.models import Audit, Dismissal, LookAlikes, ReferenceSet
from evaluations.references.anonymity import NameRemover
from evaluations.references.examinations import freshness
from evaluations.references.mapped_labels import mappings_in
from evaluations.references.markdown import escape, name_of, table
from evaluations.stats.overlap import TEMPLATE


def audit_lines(reference: ReferenceSet) -> Iterator[str]:
    study = reference.study
    found = Audit.objects.filter(study=study).first()
    if found is None:
        yield "No audit had been run, so nothing is known of duplicates, overlap between splits or shortcuts."
        return
    yield f"Audited on {found.at:%Y-%m-%d at %H:%M} UTC."
    if found.cases_stamp != cases_stamp(study):
        yield "**Cases, families or splits have changed since**, so these counts may not hold."
    dismissed = Dismissal.objects.filter(study=study).values("group")
    rows = []
    for kind, words in LookAlikes.Kind.choices:
        groups = LookAlikes.objects.filter(study=study, kind=kind)
        rows.append((words, groups.exclude(uid__in=dismissed).count(), groups.filter(uid__in=dismissed).count()))
    yield table(("Groups across families", "Undecided", "Dismissed by a lead"), rows)
    yield f"Cases with {TEMPLATE:.0%} or more of their phrases in another split: {found.summary['crossing']:,}."
    tested = [test for test in found.summary["shortcuts"] if test["balanced_accuracy"]["low"] is not None]
    flagged = ", ".join(escape(test["question"]) for test in tested if test["flagged"]) or "none"
    earlier = "" if found.labels_stamp == labels_stamp(study) else " Labels have changed since."
    yield f"Questions tested for shortcuts: {len(tested):,}. Predicted by length and layout alone: {flagged}.{earlier}"
    yield "A clean audit is no proof: it cannot see paraphrases, translations or a model's training data."


def look_lines(reference: ReferenceSet) -> Iterator[str]:
    found = freshness(reference.study)
    yield f"Sealed splits: {escape(', '.join(found.sealed)) or 'none'}. Looks at other splits go uncounted."
    yield f"Times examined under a seal: {found.examined:,}, of which {found.elsewhere:,} in other studies."
    remove_names = NameRemover(reference.study)
    if rows := [(look.at, name_of(reference, look.reviewer), remove_names(look.reason)) for look in found.looks]:
        yield table(("Opened (UTC)", "By", "Reason"), rows)


def mapping_lines(reference: ReferenceSet) -> Iterator[str]:
    mappings = mappings_in(reference.study) if reference.source == "imported" else []
    if not mappings:
        yield "No label was mapped from another scheme."
    for each in mappings:
        rationale = NameRemover(reference.study)(each["rationale"])
        yield (
            f"**Labels of {escape(each['target'])} mapped from {escape(each['source'])}: {each['mapped']:,}.** A lead "
            f"approved the mapping on {each['examples']:,} reviewed examples. Each original is in its answer's note, "
            f"and under its own question. The rationale: {escape(rationale)}"
        )
        incompatible = [(label, f"incompatible: {items:,} left out") for label, items in each["incompatible"]]
        yield table(("Original label", "Mapped to"), [*each["pairs"], *incompatible])
