"""lm-evaluation-harness samples (`--log_samples`), with the results file that names their model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, FiniteFloat, TypeAdapter, ValidationError

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.formats.foreign.attempts import Attempt, Log, Message, Part, Setup, Verdict
from evaluations.formats.foreign.conversion import Allowance, Shape, load_json, read_shape
from evaluations.formats.foreign.identity import fingerprint, fingerprints, safe_details
from evaluations.formats.foreign.prompts import find_last, find_template, plain_words, split_chat, text_of
from evaluations.formats.foreign.scores import UNKNOWN
from evaluations.formats.foreign.secrets import without_secrets
from evaluations.formats.spool import Spool, SpooledList
from evaluations.formats.text import TextFile, json_lines

_SAMPLES_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]*\d)")
# The harness writes as text what its JSON encoder does not know, such as a float32.
_SCORE = TypeAdapter(FiniteFloat)
# Which documents are run, and how they are scored and reported.
_OF_THE_RUN = re.compile(
    r"limit|bootstrap_iters|model_num_parameters|metric_list|filter_list|process_results|doc_to_target|metadata|tag"
    r"|task(_alias)?|repeats|unsafe_code|should_decontaminate|doc_to_decontamination_query"
)
# How the chat templates of ChatML, Llama 3, Gemma, and Zephyr or Phi begin a turn, and their other marks.
_TURN = re.compile(
    r"(?:<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<\|)(system|user|assistant|model)"
    r"(?:<\|end_header_id\|>|<\|im_sep\|>|\|>|(?=\n))"
)
_MARKS = re.compile(r"<\|\w+\|>|<end_of_turn>|<bos>|</?s>|\[/?INST]|<</?SYS>>|<think>\s*(</think>)?")
_LETTER = re.compile(r"(?:^|\s)\(?([A-Za-z]|\d{1,2})[.):]\s*$")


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
    fewshot_as_multiturn: Any = None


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
    fields = _find_input_fields(text)
    named = _SAMPLES_NAME.search(path.stem)
    task = named[1] if named else ""
    setup, notes = _setup(path, task, results)
    attempts: dict[int, Attempt] = {}
    scores: defaultdict[int, dict[tuple[str, str], Verdict]] = defaultdict(dict)
    left_out, spool = Counter[str](), Spool()
    for row, sample in _samples(text):
        repeats = sample.resps[0][1:]
        # A score of repeated generations, such as their majority's, is not that of the first.
        means = UNKNOWN if repeats and sample.filter != "none" and "first" not in sample.filter else ""
        for metric, value in _metrics(sample, left_out).items():
            scores[sample.doc_id][metric, sample.filter] = Verdict(value, means=means)
        # A document has a row for each filter, and these are one output.
        if sample.doc_id in attempts:
            continue
        left_out["repeated generations after a document's first"] += len(repeats)
        parts, instructions = _read_prompt(sample, fields)
        attempt = Attempt(
            file=name,
            row=row,
            task=task,
            sample=str(sample.doc_id),
            parts=parts,
            setup=setup,
            evaluation=named[2] if named else name,
            text=sample.resps[0][0],
            verdicts={},
            reference=cells.key(sample.target) or "",
            instructions=instructions,
        )
        # A prompt's examples can be many times as long as its answer.
        attempts[sample.doc_id] = replace(allowance.keep(attempt, name), instructions=SpooledList(instructions, spool))
    several_filters = len({way for each in scores.values() for _, way in each}) > 1
    for doc_id, each in scores.items():
        for (metric, way), verdict in each.items():
            attempts[doc_id].verdicts[f"{metric} ({way})" if several_filters else metric] = verdict
    return Log(list(attempts.values()), notes, left_out)


def _samples(text: TextFile) -> Iterator[tuple[int, _Sample]]:
    for row, line in json_lines(text):
        sample = read_shape(_Sample, load_json(line, text.name, row), text.name, row)
        if not (sample.resps and sample.resps[0] and isinstance(sample.resps[0][0], str)):
            cause = "this task scores likelihoods, as in multiple choice, so there is no generated text to review"
            raise Invalid(Problem(cause, text.name, row))
        yield row, sample


def _setup(path: Path, task: str, value: Any) -> tuple[Setup, list[str]]:
    results = read_shape(_Results, value or {}, results_name(path))
    if not results.model_name:
        model = path.parent.name.replace("__", "/") if "__" in path.parent.name else path.stem
        return Setup(model), [f"{path.name}: its results file was not given, so the tool is named {model!r}."]
    general = {key: each for key, each in results.config.items() if not _OF_THE_RUN.fullmatch(key)}
    general |= {key: _read_arguments(general.get(key)) for key in ("model_args", "gen_kwargs")}
    general |= {"system": results.system_instruction_sha, "chat_template": results.chat_template_sha}
    general |= {"multiturn": results.fewshot_as_multiturn or None}
    config = {key: each for key, each in results.configs.get(task, {}).items() if not _OF_THE_RUN.fullmatch(key)}
    settings = {key: config[key] for key in ("num_fewshot", "generation_kwargs") if config.get(key) is not None}
    version, details = str(results.config.get("model_sha") or ""), safe_details(general)
    name, settings = without_secrets(results.model_name), without_secrets(settings)
    return Setup(name, fingerprint(general), version, settings, fingerprints(config), details), []


def _read_arguments(given: Any) -> Any:
    """Arguments by their names, whether they were given as `a=1,b=2` or as JSON."""
    if isinstance(given, str):
        given = {key.strip(): each for key, _, each in (pair.partition("=") for pair in given.split(",") if pair)}
    if not isinstance(given, dict):
        return given
    return {key: _read_argument(each) for key, each in given.items()}


def _read_argument(value: Any) -> Any:
    if isinstance(value, str):
        if value.lower() in ("true", "false"):
            return value.lower() == "true"
        with suppress(ValidationError):
            return _SCORE.validate_python(value)
    return value


def _chat(sample: _Sample) -> list[Message]:
    """What was sent, as messages. A chat template wrote them as JSON, or with its model's own marks."""
    prompt = next(iter(_strings(sample.arguments)), "")
    with suppress(Invalid):
        chat = load_json(prompt, "") if prompt.startswith("[{") else None
        if chat and all(isinstance(each, dict) and "role" in each for each in chat):
            return list(chat)
    before, *turns = _TURN.split(prompt)
    said = zip(["user", *turns[::2]], [before, *turns[1::2]], strict=True)
    cleaned = ((role, _MARKS.sub("", text).strip() if turns or "[INST]" in text else text) for role, text in said)
    return [{"role": role.replace("model", "assistant"), "content": text} for role, text in cleaned if text]


def _find_input_fields(text: TextFile) -> list[str]:
    """The fields of a document that its prompt quotes. The whole document also holds solutions."""
    fields: list[str] = []
    quoted, targets, long, count = Counter[str](), Counter[str](), set(), 0
    for _, sample in _samples(text):
        fields, count = fields or list(sample.doc), count + 1
        prompt = plain_words(" ".join(map(text_of, _chat(sample))))
        for field in fields:
            values = [plain_words(each) for each in _values(sample.doc.get(field))]
            quoted[field] += all(find_last(prompt, each) >= 0 for each in values if each)
            targets[field] += values == [plain_words(cells.key(sample.target) or "")]
            # A letter or a small number is in every prompt by chance.
            if len("".join(values)) > 3:
                long.add(field)
    return [field for field in fields if quoted[field] >= 0.8 * count and field in long and targets[field] < count]


def _read_prompt(sample: _Sample, fields: Sequence[str]) -> tuple[tuple[Part, ...], tuple[str, ...]]:
    """The document's fields and the turns before them, and the system messages and template around those."""
    told, examples, last = split_chat(_chat(sample))
    parts, sent = [each._replace(is_example=True) for each in examples], text_of(last)
    if not fields:
        return (*parts, Part("", sent)), tuple(told)
    values = {field: _values(sample.doc.get(field)) for field in fields}
    parts += [Part(field, _with_letters(texts, sent)) for field, texts in values.items()]
    return tuple(parts), (*told, find_template(sent, values))


def _with_letters(texts: Sequence[str], sent: str) -> str:
    """A field's values, one on each line. Options keep the letters that the prompt gave them, and so its order."""
    prompt, letters = plain_words(sent) if texts[1:] else "", {}
    for text in texts if prompt else ():
        option, end = plain_words(text), len(prompt)
        while option and (start := find_last(prompt[:end], option)) >= 0:
            found = _LETTER.search(prompt[max(start - 8, 0) : start])
            if found and found[1] not in letters:
                letters[found[1]] = text
                break
            end = start
    # A field may list the letters themselves beside the options.
    if len(letters) < 2 or not all(text in letters.values() or text in letters for text in texts):
        return "\n".join(texts)
    return "\n".join(f"{letter}. {letters[letter]}" for letter in sorted(letters, key=lambda each: (len(each), each)))


def _strings(value: Any) -> list[str]:
    return [each for each in _leaves(value) if isinstance(each, str)]


def _values(value: Any) -> list[str]:
    return [each if isinstance(each, str) else str(each) for each in _leaves(value) if each is not None]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(part)
    else:
        yield value


def _metrics(sample: _Sample, left_out: Counter[str]) -> dict[str, float]:
    """A sample's scores. Corpus metrics such as BLEU hold their inputs in place of a score."""
    extra = sample.model_extra or {}
    if sample.metrics is None:
        return {key: value for key, value in extra.items() if isinstance(value, int | float)}
    scores = {}
    for key in sample.metrics:
        try:
            scores[key] = _SCORE.validate_python(extra.get(key))
        except ValidationError:
            left_out[f"values of {key[:60]}, which are not one number for each document"] += 1
    return scores
