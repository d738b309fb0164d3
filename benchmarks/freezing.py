"""Time and peak memory of `blindreview freeze` on simulated answers, at a tenth of the size and at all of it.

python -m benchmarks.freezing [ANSWERS]
"""

import sys

from benchmarks.harness import Targets, peak_megabytes, scratch_site

QUESTIONS = 10
CASES_AT_ONCE = 200


def main(answers: int) -> None:
    targets, peaks = Targets(), []
    with scratch_site() as scratch:
        for size in (answers // 10, answers):
            _simulate(f"s{size}", size // (2 * QUESTIONS))
            peaks.append(
                peak_megabytes(f"Freeze of {size:,} answers", ["freeze", f"s{size}", str(scratch / f"s{size}")])
            )
    targets.at_most("Peak memory of a freeze ten times as large", peaks[1] / peaks[0], 1.25, "x")
    targets.finish()


def _simulate(slug: str, cases: int) -> None:
    """Two reviewers who agree on every item, written straight to the tables since only the freeze is measured."""
    from evaluations.corpus.chunks import chunks
    from evaluations.models import Answer, Case, Item, Question, Reviewer
    from evaluations.models.bulk import insert
    from evaluations.schemes.protocol import Protocol
    from evaluations.schemes.questions import read_scheme
    from evaluations.studies.lifecycle import create_study

    schemes = [read_scheme({"key": f"q{n}", "prompt": "Is it so?", "type": "evidence"}) for n in range(QUESTIONS)]
    study = create_study(slug, slug, Protocol(), schemes)
    questions = list(Question.objects.filter(study=study).values_list("pk", flat=True))
    reviewers = [Reviewer.objects.create(study=study, name=name).pk for name in "ab"]
    said = {"study": study.pk, "label": "documented", "origin": "human"}
    for numbers in chunks(range(cases), CASES_AT_ONCE):
        insert(Case, ["key", "family"], [(str(n), str(n)) for n in numbers], study=study.pk, prompt="Some words. " * 40)
        case_ids = Case.everything.order_by("-pk").values_list("pk", flat=True)[: len(numbers)]
        items = [(case, question) for case in case_ids for question in questions]
        insert(Item, ["case", "question"], items, status="agreed", **said)
        item_ids = Item.everything.order_by("-pk").values_list("pk", flat=True)[: len(items)]
        given = [(item, reviewer) for item in item_ids for reviewer in reviewers]
        insert(Answer, ["item", "reviewer"], given, stage="blind", spans=[[0, 11]], **said)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
