"""What a scorer has yet to judge, and where its verdicts go: items have predictions, and probes their own table."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from evaluations.conversations.parts import Transcript
from evaluations.formats.documents.model_quotes import cited_spans
from evaluations.formats.text import UNSTORABLE
from evaluations.models import Case, Item, ModelRun, Prediction, Probe, ProbeVerdict, Question, Study
from evaluations.schemes.questions import Scheme
from evaluations.schemes.scorers import takes_evidence
from evaluations.scoring.verdicts import ScorerInput, Verdict

PAGE = 200
_OF_THE_CASE = ("prompt", "parts", "policy", "document__text", "reference")


class Outputs:
    """A question's live items, as one model judges them."""

    columns: tuple[str, ...] = (*(f"case__{each}" for each in _OF_THE_CASE), "output__text", "output__parts")
    # The field by which a verdict names its subject.
    owner = "item"

    def __init__(self, study: Study, question: Question, model: str) -> None:
        self.study, self.question, self.model = study, question, model

    def every(self) -> QuerySet[Any]:
        # Suggestions are made for checks too, which would stand out without them.
        uses = ("", Case.Exercise.CHECK) if takes_evidence(self.question.scheme) else ("",)
        live = Item.with_exercises.filter(study=self.study, question=self.question, retired=False)
        return live.filter(case__exclusion="", case__exercise__in=uses)

    def verdicts(self, model: str) -> QuerySet[Any]:
        return Prediction.objects.filter(model_run=first_run(self.study, model), item__question=self.question)

    def store(self, verdicts: Mapping[int, Verdict]) -> None:
        run = first_run(self.study, self.model) or ModelRun.objects.create(study=self.study, model=self.model)
        rows = [
            Prediction(
                study=self.study,
                item_id=pk,
                model_run=run,
                spans=cited_spans(verdict.quotes),
                quotes=_storable(verdict.quotes),
                **_fields(verdict),
            )
            for pk, verdict in verdicts.items()
        ]
        Prediction.objects.bulk_create(rows, ignore_conflicts=True)

    def waiting(self) -> QuerySet[Any]:
        return self.every().filter(~Exists(self.verdicts(self.model).filter(**{self.owner: OuterRef("pk")})))

    def pages(self) -> Iterator[dict[int, ScorerInput]]:
        last, scheme = 0, self.question.scheme
        while page := list(self.waiting().filter(pk__gt=last).order_by("pk").values_list("pk", *self.columns)[:PAGE]):
            yield {pk: _scorer_input(scheme, *values) for pk, *values in page}
            last = page[-1][0]

    def stored(self, models: Sequence[str], ids: Sequence[int]) -> dict[int, dict[str, Verdict]]:
        """Other scorers' verdicts on these subjects, by subject and scorer."""
        found: dict[int, dict[str, Verdict]] = defaultdict(dict)
        for model in models:
            rows = self.verdicts(model).filter(**{f"{self.owner}__in": ids})
            for pk, label, error, rationale in rows.values_list(self.owner, "label", "error", "rationale"):
                found[pk][model] = Verdict(label, error, rationale)
        return found


class Probes(Outputs):
    """A question's probes, each in its original's case."""

    columns = (*(f"output__case__{each}" for each in _OF_THE_CASE), "text")
    owner = "probe"

    def every(self) -> QuerySet[Any]:
        return Probe.objects.filter(study=self.study, question=self.question.key, output__case__exclusion="")

    def verdicts(self, model: str) -> QuerySet[Any]:
        return ProbeVerdict.objects.filter(study=self.study, model=model, probe__question=self.question.key)

    def store(self, verdicts: Mapping[int, Verdict]) -> None:
        # A probe can be removed while it is being judged.
        kept = self.every().filter(pk__in=verdicts).values_list("pk", flat=True)
        rows = [ProbeVerdict(study=self.study, probe_id=pk, model=self.model, **_fields(verdicts[pk])) for pk in kept]
        ProbeVerdict.objects.bulk_create(rows, ignore_conflicts=True)


def _scorer_input(scheme: Scheme, *values: Any) -> ScorerInput:
    prompt, case_parts, policy, document, reference, output, *stored = values
    asked, said = Transcript.load(prompt, case_parts), Transcript.load(output or "", (stored and stored[0]) or ())
    return ScorerInput(scheme, prompt, document or "", reference, output, said.parts, policy, len(asked.pictures))


def first_run(study: Study, model: str) -> ModelRun | None:
    """A model's first run. A built-in scorer has one run. Where an imported one is named, its first run is meant."""
    return ModelRun.objects.filter(study=study, model=model).order_by("pk").first()


def _fields(verdict: Verdict) -> dict[str, Any]:
    return {name: _storable(getattr(verdict, name)) for name in ("label", "error", "rationale", "metadata")}


def _storable(value: Any) -> Any:
    """Replace the characters that a model can write and PostgreSQL cannot store."""
    if isinstance(value, dict):
        return {key: _storable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_storable(each) for each in value]
    return UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value
