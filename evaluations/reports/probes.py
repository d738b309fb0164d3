"""How each scorer does on the made-up paraphrases and decoys. They share no figure with real outputs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from evaluations.models import Probe, ProbeVerdict
from evaluations.reports.columns import integers, positions
from evaluations.reports.parts import Json
from evaluations.reports.rows import Rows
from evaluations.reports.scopes import Scope
from evaluations.schemes.scorers import passes
from evaluations.stats.proportions import proportion


def probe_results(rows: Rows, scope: Scope, models: Sequence[str]) -> Json:
    """For each kind of probe that the question has: how many, and the share that each scorer gets right."""
    probes = Probe.objects.filter(study=rows.study, question=str(scope.key), output__case__exclusion="")
    said: dict[str, dict[int, bool | None]] = defaultdict(dict, {model: {} for model in models})
    verdicts = ProbeVerdict.objects.filter(probe__in=probes).order_by("pk")
    for model, probe, label in verdicts.values_list("model", "probe", "label"):
        said[model][probe] = passes(scope.scheme, label)
    results = {}
    for kind in Probe.Kind.values:
        cases = dict(probes.filter(kind=kind).values_list("pk", "output__case"))
        scorers = {}
        for model, passed in said.items() if cases else ():
            judged = [probe for probe in cases if passed.get(probe) is not None]
            right = np.array([passed[probe] == (kind == Probe.Kind.PARAPHRASE) for probe in judged], bool)
            families = rows.cases.family[positions(rows.cases.id, integers([cases[probe] for probe in judged]))]
            scorers[model] = {"right": proportion(right, families).as_json(), "no_verdict": len(cases) - len(judged)}
        if cases:
            results[kind] = {"count": len(cases), "scorers": scorers}
    return results
