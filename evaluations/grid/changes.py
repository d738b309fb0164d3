"""How each case changed against the baseline. It is read from a report, so the grid counts what the report does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evaluations.errors import Invalid
from evaluations.grid.counted import Counted
from evaluations.grid.view import GridView
from evaluations.models import Act, Job, Reviewer, Snapshot
from evaluations.reports.reading.columns import integers, positions
from evaluations.reports.report import read_report
from evaluations.reports.report_jobs import latest_report
from evaluations.reports.row_index import StoredRowIndex
from evaluations.reports.sections.tools.changes import change_fact, new_error_fact, newest_tools
from evaluations.reports.sections.tools.figures import AgainstBaseline
from evaluations.stats.clusters import Ints
from evaluations.studies.tool_versions import find_tool, read_tool_versions


@dataclass(frozen=True)
class Reported:
    """What a report has on the baseline. `question` is the one that it compares on, and `gated` those with gates."""

    snapshot: Snapshot
    against: AgainstBaseline
    question: str
    gated: list[str]

    @cached_property
    def index(self) -> StoredRowIndex:
        return StoredRowIndex(bytes(self.snapshot.ledger))


@dataclass(frozen=True)
class Changes:
    """The `version` that a grid holds against the baseline, among the others that it could.

    `reported` is None until a report has that version. `job` is computing a newer report, or has failed to.
    """

    baseline: str
    version: str
    versions: list[str]
    reported: Reported | None
    job: Job | None

    def look_up(self, case_ids: Sequence[int]) -> dict[int, dict[str, str]]:
        """By case, each version's change. A case that the report left out has none."""
        found: dict[int, dict[str, str]] = {pk: {} for pk in case_ids}
        for name in self.reported.against.tools if self.reported else ():
            assert self.reported
            fact = self.reported.index.of_cases(change_fact(name))
            for pk, at in zip(case_ids, positions(fact.item, integers(case_ids)), strict=True):
                if at >= 0:
                    found[pk][name] = fact.names[fact.code[at]]
        return found

    def select(self, view: GridView) -> Ints:
        """The ids of the cases that a view's filters on changes ask for."""
        if self.reported is None:
            return integers([])
        fact = self.reported.index.of_cases(change_fact(self.version))
        cases = fact.item[np.any([fact.says(each) for each in view.change], axis=0)] if view.change else fact.item
        errors = self.reported.index.of_cases(new_error_fact(self.version)).item
        return np.intersect1d(cases, errors) if view.new_error else cases


def read_changes(member: Reviewer, view: GridView, tools: Sequence[str], counted: Counted | None) -> Changes | None:
    """Read the changes in the report that a view names, or else in the newest. None if there is no baseline."""
    job, asked = None, view.version.strip()
    if counted:
        reported = _read_reported(counted.snapshot)
        baseline, versions = (reported.against.tool, list(reported.against.tools)) if reported else ("", [])
        newest = [counted.version] if counted.version else reported.against.newest if reported else []
    else:
        known, reported = read_tool_versions(member.study), None
        baseline, newest = known.baseline, newest_tools(known, tools)
        versions = sorted((tool for tool in tools if tool != baseline), key=known.round_of)
    if not (baseline and versions):
        if view.compares_versions:
            raise Invalid("There is no baseline with another tool beside it. Choose one under Decision.")
        return None
    version = asked if asked in versions else find_tool(asked, versions) if asked else (newest or versions)[-1]
    if version is None:
        raise Invalid(f'No version "{asked}" is held against the baseline. Choose one of {", ".join(versions)}.')
    if not counted:
        now = latest_report(member, view.reference or None)
        job, seals = now.job, Act.objects.filter(study=member.study, kind=Act.Kind.SEAL)
        # A report from before a seal still tells how the sealed cases fared.
        if now.snapshot and not (job and seals.filter(at__gte=now.snapshot.at).exists()):
            reported = _read_reported(now.snapshot)
    usable = reported and reported.against.tool == baseline and version in reported.against.tools
    return Changes(baseline, version, versions, reported if usable else None, job)


def _read_reported(snapshot: Snapshot) -> Reported | None:
    report = read_report(snapshot.text)
    if not (report.comparison and report.comparison.baseline):
        return None
    gated = [gate.question for gate in report.decision.rules.gates] if report.decision else []
    return Reported(snapshot, report.comparison.baseline, report.comparison.question, gated)
