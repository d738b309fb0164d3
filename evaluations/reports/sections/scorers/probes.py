"""How each scorer does on the made-up paraphrases and decoys. They share no figure with real outputs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from evaluations.models import Probe, ProbeVerdict
from evaluations.reports.reading.columns import integers, positions, read_columns
from evaluations.reports.reading.rows import Rows
from evaluations.reports.scopes import Scope
from evaluations.reports.sections.scorers.figures import Probes, ProbeScore
from evaluations.stats.proportions import proportion


def read_probes(rows: Rows, scope: Scope, models: Sequence[str]) -> dict[str, Probes]:
    """Read each kind of probe that the question has: how many, and the share that each scorer gets right."""
    probes = Probe.objects.filter(study=rows.study, question=str(scope.key))
    said: dict[str, dict[int, bool | None]] = defaultdict(dict, {model: {} for model in models})
    verdicts = ProbeVerdict.objects.filter(probe__in=probes).order_by("pk")
    for model, probe, label in verdicts.values_list("model", "probe", "label"):
        said[model][probe] = scope.scheme.passes(label)
    results = {}
    for kind in Probe.Kind.values:
        ids, case = read_columns(probes.filter(kind=kind), pk=integers, output__case=integers)
        case = positions(rows.cases.id, case)
        family_of = dict(zip(ids[case >= 0].tolist(), rows.cases.family[case[case >= 0]].tolist(), strict=True))
        scorers = {}
        for model, passed in said.items() if family_of else ():
            judged = [probe for probe in family_of if passed.get(probe) is not None]
            right = np.array([passed[probe] == (kind == Probe.Kind.PARAPHRASE) for probe in judged], bool)
            families = integers([family_of[probe] for probe in judged])
            scorers[model] = ProbeScore(
                right=proportion(right, families),
                no_verdict=len(family_of) - len(judged),
            )
        if family_of:
            results[kind] = Probes(count=len(family_of), scorers=scorers)
    return results
