"""Stopping never disagrees with the report."""

from evaluations.reports.snapshots import take_snapshot
from evaluations.studies.stopping import is_decided, read_standing
from tests.machine.registry import invariant


@invariant
def what_has_stopped_has_a_verdict(world):
    study, standing = world.study, read_standing(world.study)
    if standing.ended or not (is_decided(study) or standing.spared) or study.look_revision < study.revision:
        return
    report = take_snapshot(study).report
    pairs = report["questions"][report["comparison"]["primary"]]["tool_comparison"]["pairs"]
    results = [tool["result"] for tool in report["decision"]["tools"].values()] if report["decision"] else []
    if is_decided(study) and not study.protocol.tools:
        assert report["comparison"]["state"] != "undecided" or set(results) - {"lacks_evidence"}
    elif not is_decided(study) and not study.protocol.tools:
        assert all(
            any(pair["winner"] not in (None, tool) for pair in pairs if tool in pair.values())
            for tool in standing.spared
        )
