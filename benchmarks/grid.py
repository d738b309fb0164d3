"""A filtered page of the results grid in a large study beside a small one, on both databases.

python -m benchmarks.grid [ANSWERS]
"""

import sys
from collections.abc import Callable
from functools import partial

from benchmarks.harness import Targets
from benchmarks.sites import call, join, medians, new_site
from tests.services.stores import running_postgresql

SMALL, QUESTIONS, ROUNDS = 10_000, 10, 7
FILTERED = {
    "A common label": "question=q3&label=a",
    "A label that nobody gave": "label=d",
    "Pending on one question": "question=q3&status=pending",
    "Still waiting, which none is": "status=open",
    "Reviewers disagree": "question=q3&reviewers_disagree=1",
    "A model disagrees": "question=q3&model_disagrees=1",
    "A metadata value": "meta.region=north",
    "A common phrase": "words=two+days",
}
# No index serves these, so they read every case.
UNINDEXED = {"A phrase that is nowhere": "words=zebra", "Sorted by a question": "sort=column.q3"}


def main(answers: int) -> None:
    targets = Targets()
    measure("SQLite", dict, answers, targets)
    with running_postgresql() as server:
        measure("PostgreSQL", lambda: {"DATABASE_URL": server.new_database()}, answers, targets)
    targets.finish()


def measure(database: str, settings: Callable[[], dict[str, str]], answers: int, targets: Targets) -> None:
    with new_site(**settings()) as small, new_site(**settings()) as large:
        for site, size in ((small, SMALL), (large, answers)):
            call(site, "predicted_study", "study", size // (2 * QUESTIONS), QUESTIONS)
        with small.server, large.server:
            admins = [join(site, "study", "admin", role="admin")[0] for site in (small, large)]
            for name, view in (FILTERED | UNINDEXED).items():
                works = [partial(admin.ask, "GET", f"/s/study/cases/?{view}") for admin in admins]
                few, many = medians(works, ROUNDS if name in FILTERED else 3)
                what = f"{database}. {name}: {few:.0f} ms at {SMALL:,} answers, {many:.0f} ms at {answers:,}"
                if name in FILTERED:
                    targets.at_most(f"{what}; ratio", many / few, 3)
                else:
                    print(what, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
