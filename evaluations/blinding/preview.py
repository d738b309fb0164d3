"""What masking hides, for an admin to check.

Until they unblind, they see each match as reviewers will: with the name hidden, and with no tool or case beside it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Prefetch, QuerySet

from evaluations.access.scope import require
from evaluations.blinding import sight
from evaluations.blinding.masking import Masker, study_names
from evaluations.blinding.names import Name
from evaluations.models import Batch, Case, Output, Reviewer, Role, Study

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
    # False while an import's matches wait for the lists to be saved, changed or not.
    accepted: bool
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
    names, cases = study_names(study), _cases(study, Output.objects.all())
    counts: Counter[Name] = Counter()
    per_output: list[list[Match]] = []
    for output, hide in _outputs(cases, names):
        per_output.append([])
        for text in (output.text, output.context):
            masked = hide(text)
            if masked.hidden:
                counts.update(name for name, _ in hide.matches(text))
            shown = masked.text
            for (start, end), hidden in zip(masked.marks, masked.hidden, strict=True):
                secret = (text[slice(*hidden)], output.tool) if unblinded else (None, None)
                per_output[-1].append(Match(shown[max(start - AROUND, 0) : start], shown[end : end + AROUND], *secret))
    # In the order of their words, since the order of import follows the tools.
    matches = sorted((each for found in per_output for each in found), key=lambda each: (each.after, each.before))
    listed = [ListedName(name.spelling, name.rule, counts[name]) for name in names]
    return Preview(
        names=study.protocol.masking.names,
        ordinary=study.protocol.masking.ordinary,
        accepted=not unaccepted(study).exists(),
        sampled=cases[MOST_CASES:].exists(),
        outputs=len(per_output),
        outputs_masked=sum(map(bool, per_output)),
        count=len(matches),
        matches=matches[:: len(matches) // MOST_MATCHES + 1],
        listed=sorted(listed, key=lambda each: (-each.matches, each.name.casefold())) if unblinded else None,
    )


def note_matches(batch: Batch) -> bool:
    """Whether anything is hidden in an import's outputs. It is stored, so that the overview need not read them."""
    cases = _cases(batch.study, Output.objects.filter(batch=batch))
    outputs = _outputs(cases, study_names(batch.study))
    found = any(hide(text).hidden for output, hide in outputs for text in (output.text, output.context))
    Batch.objects.filter(pk=batch.pk).update(summary=batch.summary | {"masked": found})
    return found


def worth_checking(admin: Reviewer) -> bool:
    """Whether matches wait to be accepted, and a change to the list could still reach a reviewer."""
    return admin.study.seats_left > 0 and unaccepted(admin.study).exists()


def unaccepted(study: Study) -> QuerySet[Batch]:
    """The imports with matches that came after an admin last saved the lists. They hold up a launch."""
    return Batch.objects.filter(study=study, summary__masked=True)


def _cases(study: Study, outputs: QuerySet[Output]) -> QuerySet[Case]:
    usable = outputs.filter(error="")
    cases = Case.objects.filter(Exists(usable.filter(case=OuterRef("pk"))), study=study)
    return cases.order_by("uid").prefetch_related(Prefetch("outputs", usable))


def _outputs(cases: QuerySet[Case], names: tuple[Name, ...]) -> Iterator[tuple[Output, Masker]]:
    for case in cases[:MOST_CASES].iterator(100):
        hide = Masker(names, case)
        for output in case.outputs.all():
            yield output, hide
