"""What masking hides and what it may have missed, for an admin to check.

Until they unblind, they see each match as reviewers will: with the name hidden, and with no tool or case beside it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Prefetch

from evaluations.access.scope import require_role
from evaluations.assignment.work_left import count_reviews_left
from evaluations.blinding import exposures
from evaluations.blinding.acceptance import latest_scan, opens_when_accepted, unaccepted_imports
from evaluations.blinding.masking import Masker, study_names
from evaluations.blinding.misses import AROUND
from evaluations.blinding.name_scan import StoredMiss
from evaluations.blinding.names import Name, Rule, squeeze
from evaluations.models import Batch, Case, Output, Reviewer, Role, Study

MOST_CASES = 1_000
MOST_MATCHES = 200


@dataclass(frozen=True)
class Match:
    before: str
    after: str
    # What is hidden, and whose output it is. None until unblinding.
    words: str | None
    tool: str | None


@dataclass(frozen=True)
class Miss:
    """A name in view that only one tool's outputs use, with the words around one use of it."""

    name: str
    cases: int
    before: str
    after: str
    # None until unblinding.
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
    # False while an import's matches or likely misses wait for an admin.
    accepted: bool
    # Whether accepting them opens the study.
    opens: bool
    # Send it back when you accept, so that a later import is not accepted unseen.
    imports: int
    # From every output of the study, the likeliest first.
    misses: list[Miss]
    misses_left_off: int
    # In a large study, the matches are those of a random sample of cases and of cases known to have some.
    sampled: bool
    outputs: int
    outputs_masked: int
    count: int
    matches: list[Match]
    # The whole list, which names the tools. None until unblinding.
    listed: list[ListedName] | None


def preview(admin: Reviewer) -> Preview:
    require_role(admin, Role.ADMIN)
    study, unblinded = admin.study, exposures.is_unblinded(admin)
    imports, names, scan = count_imports(study), study_names(study), latest_scan(study)
    has_outputs = Exists(Output.with_exercises.filter(case=OuterRef("pk"), error=""))
    cases = Case.with_exercises.filter(has_outputs, study=study).order_by("uid").values_list("pk", flat=True)
    counts: Counter[Name] = Counter()
    per_output: list[list[Match]] = []
    for output, hide in _outputs({*cases[:MOST_CASES], *scan.cases}, names):
        per_output.append([])
        for text in (output.text, output.context):
            masked, held = hide.scan(text)
            counts.update(held)
            shown = masked.text
            for (start, end), hidden in zip(masked.marks, masked.hidden, strict=True):
                secret = (masked.unmasked[slice(*hidden)], output.tool) if unblinded else (None, None)
                per_output[-1].append(Match(shown[max(start - AROUND, 0) : start], shown[end : end + AROUND], *secret))
    # In the order of their words, since the order of import follows the tools.
    matches = sorted((each for found in per_output for each in found), key=lambda each: (each.after, each.before))
    listed = [ListedName(name.spelling, name.rule, counts[name]) for name in names]
    return Preview(
        names=study.protocol.masking.names,
        ordinary=study.protocol.masking.ordinary,
        accepted=not unaccepted_imports(study).exists(),
        opens=opens_when_accepted(study),
        imports=imports,
        misses=[
            Miss(each.name, each.cases, each.before, each.after, each.tool if unblinded else None)
            for each in _undecided(scan.misses, study)
        ],
        misses_left_off=scan.misses_left_off,
        sampled=cases[MOST_CASES:].exists(),
        outputs=len(per_output),
        outputs_masked=sum(map(bool, per_output)),
        count=len(matches),
        matches=matches[:: len(matches) // MOST_MATCHES + 1],
        listed=sorted(listed, key=lambda each: (-each.matches, each.name.casefold())) if unblinded else None,
    )


def worth_checking(admin: Reviewer) -> bool:
    """Whether something waits to be accepted, and a change to the list could still reach a reviewer."""
    study = admin.study
    return (count_reviews_left(study) > 0 or study.state == Study.State.DRAFT) and unaccepted_imports(study).exists()


def count_imports(study: Study) -> int:
    return Batch.objects.filter(study=study, visible=True).count() + study.undo_count


def _undecided(misses: list[StoredMiss], study: Study) -> Iterator[StoredMiss]:
    """Those that the admin has neither hidden nor left alone since the scan."""
    masking = study.protocol.masking
    hidden = [Name(spelling, Rule.ANYWHERE) for spelling in masking.names]
    left_alone = {name.casefold() for name in masking.ordinary}
    for miss in misses:
        squeezed = squeeze(miss.name)
        is_hidden = any(any(name.find(miss.name)) for name in hidden if name.opening in squeezed)
        if not is_hidden and miss.name.casefold() not in left_alone:
            yield miss


def _outputs(case_ids: Iterable[int], names: tuple[Name, ...]) -> Iterator[tuple[Output, Masker]]:
    usable = Prefetch("outputs", Output.with_exercises.filter(error=""))
    for case in Case.with_exercises.filter(pk__in=case_ids).prefetch_related(usable).iterator(100):
        hide = Masker(names, case)
        for output in case.outputs.all():
            yield output, hide
