"""What a study holds of the cases in another tool's files, so that those can be imported in several goes."""

from collections import defaultdict
from collections.abc import Collection

from evaluations.conversations.parts import Transcript
from evaluations.corpus.chunks import chunks
from evaluations.corpus.paged_reads import read_pages
from evaluations.formats.foreign.conversion import MARK, Known, KnownCase, KnownOutput, digest
from evaluations.models import Answer, Case, Output, Prediction, Study
from evaluations.models.bulk import among


def look_up_rows(slug: str, case_keys: Collection[str]) -> Known:
    """The tools and models of the study with this slug, if there is one, and its rows for these cases."""
    study = Study.objects.filter(slug=slug).exclude(state=Study.State.IMPORTING).first()
    if study is None:
        return Known()
    names = Output.with_exercises.filter(study=study).values_list("tool", flat=True).distinct()
    tools = {name: study.settings.get("tools", {}).get(name, {}) for name in names}
    known = Known(tools, study.settings.get("models", {}))
    for chunk in chunks(sorted(case_keys), 200):
        cases = Case.with_exercises.filter(study=study, key__in=among(chunk, "text"))
        keys = {}
        found = cases.values_list("pk", "key", "prompt", "document__text", "family", "reference", "parts")
        for pk, key, prompt, text, family, reference, parts in found:
            keys[pk], known.cases[key] = key, KnownCase(prompt, digest(text or ""), family, reference, parts)
        scorers = defaultdict(set)
        predictions = Prediction.objects.filter(item__case__in=among(keys))
        for output, model in predictions.values_list("item__output", "model_run__model"):
            scorers[output].add(model)
        outputs = Output.with_exercises.filter(case__in=among(keys)).order_by("pk")
        columns = ("pk", "case", "tool", "run", "text", "error", "seconds", "metadata")
        for pk, case, tool, run, text, error, seconds, metadata in outputs.values_list(*columns).iterator(100):
            held = KnownOutput(run, str(metadata.get(MARK, "")), digest(text), seconds, bool(error), scorers[pk])
            known.outputs.setdefault((keys[case], tool), []).append(held)
        answers = Answer.objects.filter(item__case__in=among(keys), stage=Answer.Stage.BLIND)
        for case, reviewer, at in answers.values_list("item__case", "reviewer__name", "at"):
            known.blind_answers.setdefault((keys[case], reviewer), set()).add(at)
    return known


def read_prompts(slug: str) -> dict[str, Transcript]:
    """The prompt of each case of the study with this slug, oldest first."""
    pages = read_pages(Case.with_exercises.filter(study__slug=slug).exclude(prompt=""), "key", "prompt", "parts")
    return {key: Transcript.load(prompt, parts) for page in pages for _, key, prompt, parts in page}
