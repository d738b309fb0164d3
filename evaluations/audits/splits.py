"""Train, dev and test splits by family: their support, a proposal from a seed, and saving it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, Self

from pydantic import Field, model_validator

from evaluations.audits.jobs import audit_again
from evaluations.audits.labelled_items import QuestionRows, classed_questions
from evaluations.audits.training_claims import forget_training, trained_on_splits
from evaluations.blinding import exposures
from evaluations.corpus.batches import newest_case, require_no_import
from evaluations.corpus.chunks import steps
from evaluations.corpus.splits import sealed_splits
from evaluations.errors import Conflict, Invalid
from evaluations.models import Case, Reviewer, Study
from evaluations.models.bulk import among
from evaluations.schemes.validation import Strict
from evaluations.stats.splits import deal_splits
from evaluations.studies.backlog import apply_later, caught_up
from evaluations.studies.events import EventKey, emit
from evaluations.studies.transactions import consistent_view, study_transaction

Percent = Annotated[int, Field(ge=0, le=100)]
NAMES = ("train", "dev", "test")


class Recipe(Strict):
    """Percentages of the cases. A split with 0 is not made."""

    train: Percent = 70
    dev: Percent = 15
    test: Percent = 15
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1

    @property
    def shares(self) -> dict[str, int]:
        return {name: share for name in NAMES if (share := getattr(self, name))}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (total := sum(self.shares.values())) != 100:
            raise ValueError(f"train, dev and test must add up to 100, not {total}")
        if len(self.shares) < 2:
            raise ValueError("give at least two splits a share")
        return self


@dataclass(frozen=True)
class LabelSupport:
    question: str
    label: str
    # For each split, in order. Nothing is counted in those that `Support.sealed` names.
    items: list[int]


@dataclass(frozen=True)
class Support:
    """`cases` and `families` have a count for each of `splits`, in which "" stands for the cases in none."""

    splits: list[str]
    cases: list[int]
    families: list[int]
    labels: list[LabelSupport]
    # The splits with sealed cases, whose labels are left out.
    sealed: list[str]

    @property
    def sealed_places(self) -> list[int]:
        return [self.splits.index(name) for name in self.sealed]


@dataclass(frozen=True)
class Proposal:
    support: Support
    # Of which family goes where. Saving with it saves what was shown, or nothing.
    token: str
    # Cases that are in another split now.
    moved: int
    # Models whose `trained_on` would become unknown.
    forgets: list[str]


def current_support(admin: Reviewer) -> Support:
    exposures.require_unblinded(admin)
    with consistent_view():
        cases, asked = _cases(admin.study), classed_questions(admin.study)
    return _support(admin.study, cases, asked, {case.pk: case.split for case in cases})


def propose(admin: Reviewer, recipe: Recipe) -> Proposal:
    exposures.require_unblinded(admin)
    return _proposal(admin.study, recipe)[0]


def save_splits(admin: Reviewer, recipe: Recipe, token: str | None = None) -> Support:
    exposures.require_unblinded(admin)
    study = admin.study
    with caught_up(study):
        return _save_splits(admin, recipe, token)


def set_splits(study: Study, splits: dict[str, list[int]]) -> None:
    """Put these cases, by their ids, in these splits."""
    for split, case_ids in splits.items():
        for step in steps(case_ids):
            with study_transaction(study):
                Case.everything.filter(pk__in=among(step)).update(split=split)
    audit_again(study)


def _save_splits(admin: Reviewer, recipe: Recipe, token: str | None) -> Support:
    study = admin.study
    newest = newest_case(study)
    proposal, dealt = _proposal(study, recipe)
    changed = Conflict("Cases, families or labels have changed since that proposal. Look at the new one, then save.")
    if token not in (None, proposal.token):
        raise changed
    moves = defaultdict(list)
    for pk, family, split in Case.with_exercises.filter(study=study).values_list("pk", "family", "split"):
        if dealt.get(family, split) != split:
            moves[dealt[family]].append(pk)
    with study_transaction(study):
        require_no_import(study)
        if sealed_splits(study):
            raise Conflict("A split is sealed, and new splits would move its cases out. Lift the seal first.")
        if newest_case(study) != newest:
            raise changed
        apply_later(study, set_splits, sum(map(len, moves.values())), splits=moves)
        if proposal.moved:
            forget_training(study, splits_changed=True)
        emit(study, admin, EventKey.SPLITS_MADE, **recipe.model_dump())
    return proposal.support


@dataclass(frozen=True, slots=True)
class _Case:
    pk: int
    family: str
    split: str
    exclusion: str


def _cases(study: Study) -> list[_Case]:
    return [_Case(*row) for row in Case.objects.filter(study=study).values_list("pk", "family", "split", "exclusion")]


def _proposal(study: Study, recipe: Recipe) -> tuple[Proposal, dict[str, str]]:
    with consistent_view():
        cases, asked = _cases(study), classed_questions(study)
    sizes = Counter(case.family for case in cases if not case.exclusion)
    names = list(recipe.shares)
    if len(sizes) < len(names):
        raise Invalid(f"{len(names)} splits take at least {len(names)} families, and this study has {len(sizes)}.")
    # By name, so that a copy of the study gets the same splits from the same seed.
    places = {family: place for place, family in enumerate(sorted(sizes))}
    labelled = [
        (places[row.family], (each.question.key, row.label)) for each in asked for row in each.rows if row.label
    ]
    codes = {label: code for code, label in enumerate(sorted({label for _, label in labelled}))}
    chosen = deal_splits(
        [sizes[family] for family in places],
        [family for family, _ in labelled],
        [codes[label] for _, label in labelled],
        list(recipe.shares.values()),
        recipe.seed,
    )
    dealt = {case.family: names[chosen[places[case.family]]] if case.family in places else "" for case in cases}
    split_of = {case.pk: dealt[case.family] for case in cases}
    moved = sum(case.split.casefold() != split_of[case.pk] for case in cases)
    token = sha256(ascii(sorted(dealt.items())).encode()).hexdigest()[:16]
    support = _support(study, cases, asked, split_of)
    return Proposal(support, token, moved, trained_on_splits(study) if moved else []), dealt


def _support(study: Study, cases: list[_Case], asked: list[QuestionRows], split_of: dict[int, str]) -> Support:
    counted = [case for case in cases if not case.exclusion]
    sizes = Counter(split_of[case.pk] for case in counted)
    families = Counter(split for split, _ in {(split_of[case.pk], case.family) for case in counted})
    names = sorted(sizes, key=lambda name: (NAMES.index(name) if name in NAMES else len(NAMES), not name, name))
    is_sealed = study.protocol.is_sealed
    sealed = {split_of[case.pk] for case in counted if is_sealed(case.split)}
    labels = []
    for each in asked:
        items = Counter((row.label, split_of[row.case]) for row in each.rows)
        lines = [
            LabelSupport(each.question.key, label, [0 if name in sealed else items[label, name] for name in names])
            for label in each.question.scheme.vocabulary
        ]
        labels += [line for line in lines if any(line.items)]
    return Support(names, [sizes[name] for name in names], [families[name] for name in names], labels, sorted(sealed))
