"""What masking hides, for an admin to check.

Until they unblind, they see each match as reviewers will: with the name hidden, and with no tool or case beside it.
"""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Prefetch

from evaluations.access.scope import require
from evaluations.blinding import sight
from evaluations.blinding.masking import Masker, study_names
from evaluations.blinding.names import Name
from evaluations.models import Case, Output, Reviewer, Role

MOST_CASES = 1_000
MOST_MATCHES = 200
AROUND = 70


@dataclass(frozen=True)
class Match:
    before: str
    after: str
    # What is hidden, and whose output it is. None until unblinding.
    words: str | None
    tool: str | None


@dataclass(frozen=True)
class ListedName:
    name: str
    rule: str
    matches: int


@dataclass(frozen=True)
class Preview:
    # The admin's own changes to the list.
    names: tuple[str, ...]
    ordinary: tuple[str, ...]
    # A large study is previewed on a random sample of its cases.
    sampled: bool
    outputs: int
    outputs_masked: int
    count: int
    matches: list[Match]
    # The whole list, which names the tools. None until unblinding.
    listed: list[ListedName] | None


def preview(admin: Reviewer) -> Preview:
    require(admin, Role.ADMIN)
    study, unblinded = admin.study, sight.is_unblinded(admin)
    names, usable = study_names(study), Output.objects.filter(error="")
    cases = Case.objects.filter(Exists(usable.filter(case=OuterRef("pk"))), study=study).order_by("uid")
    counts: Counter[Name] = Counter()
    per_output: list[list[Match]] = []
    for case in cases.prefetch_related(Prefetch("outputs", usable))[:MOST_CASES].iterator(100):
        hide = Masker(names, case)
        for output in case.outputs.all():
            per_output.append([])
            for text in (output.text, output.context):
                masked = hide(text)
                if masked.hidden:
                    counts.update(name for name, _ in hide.matches(text))
                shown = masked.text
                for (start, end), hidden in zip(masked.marks, masked.hidden, strict=True):
                    secret = (text[slice(*hidden)], output.tool) if unblinded else (None, None)
                    per_output[-1].append(
                        Match(shown[max(start - AROUND, 0) : start], shown[end : end + AROUND], *secret)
                    )
    # In the order of their words, since the order of import follows the tools.
    matches = sorted((each for found in per_output for each in found), key=lambda each: (each.after, each.before))
    listed = [ListedName(name.spelling, name.rule, counts[name]) for name in names]
    return Preview(
        names=study.protocol.masking.names,
        ordinary=study.protocol.masking.ordinary,
        sampled=cases[MOST_CASES:].exists(),
        outputs=len(per_output),
        outputs_masked=sum(map(bool, per_output)),
        count=len(matches),
        matches=matches[:: len(matches) // MOST_MATCHES + 1],
        listed=sorted(listed, key=lambda each: (-each.matches, each.name.casefold())) if unblinded else None,
    )
