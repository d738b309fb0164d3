"""The synthetic studies of `admin_actions`, and each action's longest transaction while nobody reviews."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from django.db import connection
from django.db.models import F, OuterRef

from benchmarks.harness import SENTENCE
from evaluations.audits.families import merge_duplicates
from evaluations.audits.jobs import run_audit
from evaluations.editing.protocol import change_protocol
from evaluations.editing.questions import add_question
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Job, Study, Task, User
from evaluations.schemes.questions import read_scheme
from evaluations.scoring.samples import Draw, draw_sample, drop_sample
from evaluations.studies.backlog import catch_up
from evaluations.studies.members import add_member
from tests.cast import BEST, QUALITY, write_study
from tests.decisions.support import PASSES

# The whole action's seconds and CPU seconds, then those of its longest transaction.
Figures = tuple[float, float, float, float]


def run_actions(folder: str, percent: int) -> dict[str, Figures]:
    """Leaves the studies "tools30", "decided" and "large", the last with its duplicates unmerged again."""
    parent, user, figures = Path(folder), User.objects.create(username="seeder"), {}
    # The first import loads modules, which is no part of what is compared.
    import_folder(_many_tools(parent, 2, 2))
    for tools in (3, 30):
        written = _many_tools(parent, tools, 3 * percent)
        figures[f"Importing {tools} tools x 3 runs"] = _measured(partial(import_folder, written))
    many, large = Study.objects.get(slug="tools30"), import_folder(written := _large(parent, 200 * percent)).study
    # A study whose sample was dropped has no decision to show.
    import_folder(written, "decided")
    admin, lead = (add_member(study, user, "admin") for study in (many, large))
    run_audit(large)
    actions: dict[str, tuple[Study, Callable[[], object]]] = {
        "Adding a question": (many, partial(add_question, admin, read_scheme(QUALITY))),
        "Changing reviewers": (many, partial(change_protocol, admin, {"reviewers": 3})),
        "Drawing a sample": (large, partial(draw_sample, large, None, Draw(budget=2 * percent, seed=1))),
        "Dropping it": (large, partial(drop_sample, large, None)),
        "Merging duplicates": (large, partial(merge_duplicates, lead)),
    }
    for name, (study, action) in actions.items():
        figures[name] = _measured(action, partial(catch_up, study))
    assert Case.objects.filter(study=large).values("family").distinct().count() == 100 * percent
    Case.everything.filter(study=large).update(family=F("key"))
    Task.objects.filter(study=large).update(family=Case.everything.filter(pk=OuterRef("case")).values("key"))
    Job.objects.all().delete()
    return figures


def _measured(*works: Callable[[], object]) -> Figures:
    """A transaction lasts from its BEGIN to the end of its commit. A write outside any is one by itself."""
    spans, began, real_commit = [(0.0, 0.0)], [_now()], connection.commit

    def watch(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        alone = not connection.connection.in_transaction
        if alone:
            began[0] = _now()
        result = execute(sql, *rest)
        if alone and sql.startswith(("INSERT", "UPDATE", "DELETE", "ANALYZE")):
            spans.append(_since(began[0]))
        return result

    def commit() -> None:
        real_commit()
        spans.append(_since(began[0]))

    start = _now()
    with connection.execute_wrapper(watch), patch.object(connection, "commit", commit):
        for work in works:
            work()
    return *_since(start), max(wall for wall, _ in spans), max(busy for _, busy in spans)


def _now() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


def _since(start: tuple[float, float]) -> tuple[float, float]:
    return time.perf_counter() - start[0], time.process_time() - start[1]


def _many_tools(parent: Path, tools: int, cases: int) -> Path:
    outputs = [
        {"case": f"c{case}", "tool": f"maker{tool}", "run": run, "text": f"Reply {case}.{tool}.{run}: {SENTENCE}"}
        for case in range(cases)
        for tool in range(tools)
        for run in (1, 2, 3)
    ]
    slug = f"tools{tools}"
    return write_study(parent, [PASSES, BEST], cases, slug=slug, outputs=outputs).rename(parent / slug)


def _large(parent: Path, count: int) -> Path:
    """Every text is there twice. Each case has one output, with a scorer's verdict."""
    texts = (" ".join(f"w{number // 2}x{word}" for word in range(12)) for number in range(count))
    cases = [{"case": f"c{number}", "text": text} for number, text in enumerate(texts)]
    about = [{"case": f"c{number}", "tool": f"maker{number % 2}"} for number in range(count)]
    outputs = [each | {"text": SENTENCE} for each in about]
    verdicts = [
        each | {"question": "ok", "model": "judge", "label": "yes" if number % 3 else "no"}
        for number, each in enumerate(about)
    ]
    tables = {"outputs": outputs, "predictions": verdicts}
    return write_study(parent, [PASSES], cases, slug="large", decision={"threshold": 0.5}, **tables)
