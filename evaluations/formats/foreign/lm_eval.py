"""lm-evaluation-harness samples (`--log_samples`), with the results file that names their model."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, FiniteFloat, TypeAdapter, ValidationError

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.foreign.attempts import Attempt, Log, Part, Setup, Verdict
from evaluations.formats.foreign.conversion import Allowance, Shape, load_json, read_shape
from evaluations.formats.text import TextFile, json_lines

_SAMPLES_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]*\d)")
# The harness writes as text what its JSON encoder does not know, such as a float32.
_SCORE = TypeAdapter(FiniteFloat)


class _Sample(Shape):
    # Each metric is a further key of the row.
    model_config = ConfigDict(extra="allow")

    doc_id: int
    doc: dict[str, Any]
    target: Any = None
    arguments: Any = None
    resps: list[list[Any]]
    filter: str = "none"
    metrics: list[str] | None = None


class _Results(Shape):
    model_name: str = ""
    config: dict[str, Any] = {}
    configs: dict[str, dict[str, Any]] = {}
    system_instruction_sha: str | None = None
    chat_template_sha: str | None = None


def is_sample(value: Any) -> bool:
    return isinstance(value, dict) and {"doc_id", "doc", "resps"} <= value.keys()


def is_results(value: Any) -> bool:
    return isinstance(value, dict) and {"results", "configs", "versions"} <= value.keys()


def results_name(path: Path) -> str:
    """The results file that the harness wrote with these samples."""
    named = _SAMPLES_NAME.search(path.stem)
    return f"results_{named[2]}.json" if named else ""


def read_samples(text: TextFile, results: Any, allowance: Allowance) -> Log:
    path, name = text.path, text.name
    samples: dict[int, _Sample] = {}
    quoted: Counter[str] = Counter()
    for row, line in json_lines(text):
        sample = samples[row] = read_shape(_Sample, load_json(line, name, row), name, row)
        if not (sample.resps and sample.resps[0] and isinstance(sample.resps[0][0], str)):
            cause = "this task scores likelihoods, as in multiple choice, so there is no generated text to review"
            raise Invalid(Problem(cause, name, row))
        quoted.update(_quoted_fields(sample, next(iter(samples.values())).doc))
        # The prompt, with its examples, is most of a log.
        sample.arguments = None
        allowance.keep(sample, name)
    fields = _input_fields(list(samples.values()), quoted)
    if not fields:
        raise Invalid(Problem("no field of the documents is in the prompts, so input and template look alike", name))
    named = _SAMPLES_NAME.search(path.stem)
    task = named[1] if named else ""
    setup, notes = _setup(path, task, results)
    if any(len(sample.resps[0]) > 1 for sample in samples.values()):
        notes.append(f"{name}: only the first of each document's repeated generations was read.")
    several_filters = len({sample.filter for sample in samples.values()}) > 1
    attempts = [
        Attempt(
            file=name,
            row=row,
            task=task,
            sample=str(sample.doc_id),
            parts=tuple(Part(field, "\n".join(_strings(sample.doc.get(field)))) for field in fields),
            setup=setup,
            # A document has a row for each filter, and these are one output.
            evaluation=named[2] if named else str(path),
            text=sample.resps[0][0],
            verdicts={
                f"{metric} ({sample.filter})" if several_filters else metric: Verdict(value)
                for metric, value in _metrics(sample).items()
            },
            reference=cells.key(sample.target) or "",
        )
        for row, sample in samples.items()
    ]
    return Log(attempts, notes)


def _setup(path: Path, task: str, value: Any) -> tuple[Setup, list[str]]:
    results = read_shape(_Results, value or {}, results_name(path))
    if results.model_name:
        config = results.configs.get(task, {})
        settings = {key: config[key] for key in ("num_fewshot", "generation_kwargs") if config.get(key) is not None}
        templates = [results.system_instruction_sha, results.chat_template_sha, config.get("doc_to_text")]
        version = str(results.config.get("model_sha") or "")
        return Setup(results.model_name, repr([settings, templates, version]), version, settings), []
    model = path.parent.name.replace("__", "/") if "__" in path.parent.name else path.stem
    return Setup(model), [f"{path.name}: its results file was not given, so the tool is named {model!r}."]


def _quoted_fields(sample: _Sample, fields: Iterable[str]) -> Iterator[str]:
    prompt = "\n".join(_strings(sample.arguments))
    for field in fields:
        texts = [text.strip() for text in _strings(sample.doc.get(field))]
        # A chat template may hold the prompt as JSON.
        if all(text in prompt or (cells.text([text]) or "")[2:-2] in prompt for text in texts):
            yield field


def _input_fields(samples: Sequence[_Sample], quoted: Counter[str]) -> list[str]:
    """The fields of a document that its prompt quotes.

    The prompt itself holds templates and examples, and the whole document holds solutions.
    """
    fields = []
    for field in samples[0].doc:
        values = [[text.strip() for text in _strings(sample.doc.get(field))] for sample in samples]
        is_target = all(texts == [cells.key(sample.target)] for texts, sample in zip(values, samples, strict=True))
        # A letter or a small number is in every prompt by chance.
        is_long = any(len("".join(texts)) > 3 for texts in values)
        if quoted[field] >= 0.8 * len(samples) and is_long and not is_target:
            fields.append(field)
    return fields


def _strings(value: Any) -> list[str]:
    if isinstance(value, Mapping | list):
        return [text for part in (value.values() if isinstance(value, Mapping) else value) for text in _strings(part)]
    return [value] if isinstance(value, str) else []


def _metrics(sample: _Sample) -> dict[str, float]:
    """A sample's scores. Corpus metrics such as BLEU hold their inputs in place of a score, and are left out."""
    extra = sample.model_extra or {}
    if sample.metrics is None:
        return {key: value for key, value in extra.items() if isinstance(value, int | float)}
    scores = {}
    for key in sample.metrics:
        with suppress(ValidationError):
            scores[key] = _SCORE.validate_python(extra.get(key))
    return scores
