"""What a sheet adds to cases that a study has, as when documents came first and their list follows."""

import json
from collections.abc import Mapping
from typing import Any

from django.db.models import Min

from evaluations.corpus.chunks import chunks
from evaluations.errors import Conflict
from evaluations.models import Answer, Assignment, Batch, Case, Correction, Study, Task, Trial
from evaluations.models.bulk import among, insert, update

# A case that lacks one of these can be given it, and a key of its own, until the review begins.
FILLED_IN = ("family", "split", "kind", "prompt", "reference")
_COLUMNS = ("key", "metadata", *FILLED_IN)


def has_begun(study: Study | None) -> bool:
    """Whether anything rests on what the study's cases say, or on their families and splits."""
    return any(model.objects.filter(study=study).exists() for model in (Assignment, Answer, Trial))


def complete_cases(batch: Batch, completions: Mapping[str, Mapping[str, Any]]) -> None:
    """Store these values, by case key. Call it within the study's transaction, before the import's rows appear."""
    study = batch.study
    if any(each.keys() - {"metadata"} for each in completions.values()) and has_begun(study):
        raise Conflict("The review began while these files were read, so their cases can no longer be changed.")
    families = set()
    for keys in chunks(completions):
        cases = list(
            Case.with_exercises.filter(study=study, key__in=among(keys, "text")).values("pk", "deal_order", *_COLUMNS)
        )
        earlier: list[tuple[Any, ...]] = []
        for case in cases:
            added, family = completions[case["key"]], case["family"]
            # A case that is its own family stays so under its new key.
            given = {"family": added.get("key", family) if family == case["key"] else family, **added}
            after = {name: value for name, value in given.items() if value != case[name]}
            before = {name: case[name] for name in (*after, *(["deal_order"] if "family" in after else []))}
            earlier.append((case["pk"], before, after, {}))
            case |= after
            families |= {case["family"]} - {family}
            case["metadata"] = json.dumps(case["metadata"])
        update(Case, _COLUMNS, [(*(case[name] for name in _COLUMNS), case["pk"]) for case in cases])
        # By these, undoing the import gives the cases their earlier values.
        insert(Correction, ("case", "before", "after", "set_aside"), earlier, study=study.pk, batch=batch.pk)
    for names in chunks(families):
        members = Case.everything.filter(study=study, family__in=among(names, "text"))
        places = dict(members.values_list("family").annotate(Min("deal_order")))
        update(Case, ["deal_order"], [(places[family], pk) for pk, family in members.values_list("pk", "family")])
        update(Task, ["family"], list(Task.objects.filter(case__in=members).values_list("case__family", "pk")))
