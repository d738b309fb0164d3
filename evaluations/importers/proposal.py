"""A first guess at which table a user's file is, and which column is which. The user has the last word."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Self

from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.layout import propose
from evaluations.formats.tables import Table, column_name, read_table
from evaluations.importers.arrangement import CONTENT, OF_THE_CASE, Arrangement, questions_by_name, roles
from evaluations.importers.sources import COLUMN_NAMES, TABLES
from evaluations.importers.targets import read_label
from evaluations.schemes.questions import Scheme, fold
from evaluations.schemes.validation import Strict, validated

SAMPLE_ROWS = 30
SAMPLE_LENGTH = 200

_DOCUMENT = ("document", "document_text", "body", "content", "passage", "article", "source_text", "contract", "report")
_OUTPUT = ("output", "response", "completion", "generation", "answer", "model_output", "model_answer", "reply")
_LABEL = ("verdict", "rating", "annotation", "judgment", "judgement", "prediction", "score", "state", "answer")
SYNONYMS = {
    "case": ("case_id", "id", "key", "item_id", "sample_id", "doc_id", "document_id", "question_id", "uid", "nr", "no"),
    "prompt": ("input", "query", "instruction", "request", "task", "problem"),
    "file": ("file_name", "path", "file_path", "pdf", "document_file", "attachment"),
    "reference": (
        "reference_answer",
        "expected",
        "expected_answer",
        "expected_output",
        "gold",
        "ground_truth",
        "target",
    ),
    "family": ("family_id", "group", "group_id"),
    "tool": ("system", "tool_name", "provider", "candidate"),
    "run": ("epoch", "repeat"),
    "context": ("contexts", "retrieved", "retrieved_context"),
    "seconds": ("latency_s", "duration_s"),
    "reviewer": ("annotator", "rater", "coder", "labeler", "labeller", "annotator_id", "reviewer_id", "rater_id"),
    "question": ("question_key", "criterion"),
    "model": ("model_name", "judge", "scorer"),
    "note": ("notes", "comment", "comments"),
    "rationale": ("explanation", "reasoning"),
    "label": _LABEL,
}
_DESCRIPTIVE = re.compile(
    r"(^|_)(category|topic|subject|domain|difficulty|language|lang|source|url|date|time|year|author|owner|tags?|type"
    r"|notes?|comments?|remarks?|title|name|id|index|status|cost|latency|tokens|score|rating)$|^column_\d+$|^unnamed"
)
_SCORER = re.compile(r"(^|_)(judge|scorer|grader|prediction|predicted)(_|$)")
_PROMPT = re.compile(r"(^|_)(question|prompt|query|input|request|instruction|task)s?(_text|_asked)?$")
_QUESTION_MARKS = ("?", "\N{ARABIC QUESTION MARK}", "\N{FULLWIDTH QUESTION MARK}")
_FILE_NAME = re.compile(r"[^\n]*\.(pdf|docx|txt|md)", re.IGNORECASE)
KNOWN = COLUMN_NAMES.union(_DOCUMENT, _OUTPUT, *SYNONYMS.values())


class Profile(Strict):
    """A table's columns as spelled, and the starts of the cells that its first rows have under each."""

    name: str
    columns: dict[str, str]
    samples: dict[str, tuple[str, ...]]
    # JSON in a database may lose the order of its keys.
    order: tuple[str, ...]

    @classmethod
    def of(cls, table: Table) -> Self:
        rows = [row.cells for row in islice(table.rows(), SAMPLE_ROWS)]
        samples = {
            column: tuple(text[:SAMPLE_LENGTH] for row in rows if (text := cells.key(row.get(column))))
            for column in table.columns
        }
        return cls(name=table.name, columns=table.columns, samples=samples, order=tuple(table.columns))


def open_table(path: Path, encoding: str | None) -> Table:
    return read_table(path, KNOWN, encoding=encoding)


def name_columns(profile: Profile, questions: Sequence[Scheme], table: str | None = None) -> Arrangement:
    """Roles for the columns whose names tell them."""
    table = table or _which_table(profile, questions)
    names = {role: SYNONYMS.get(role, ()) for role in roles(table)}
    if table == "cases":
        names["text"] = _DOCUMENT
    else:
        names["document"] = _DOCUMENT if table == "outputs" else (*_DOCUMENT, "text")
    if table == "outputs":
        names["text"], names["tool"] = _OUTPUT, (*names["tool"], "model", "model_name")
    if "question" not in names or not _names_questions(profile, questions):
        names["prompt"] = (*names["prompt"], "question")
    free = list(profile.order)
    mapping = {}
    if files := [c for c in free if profile.samples[c] and all(map(_FILE_NAME.fullmatch, profile.samples[c]))]:
        mapping["file"] = "file" if "file" in files else files[0]
    if table == "outputs" and (output := propose(free, {"output": _OUTPUT})) and "text" in free:
        mapping |= {"text": output["output"], "document": "text"}
    if "question" in names and "question" in free and not _names_questions(profile, questions):
        mapping["prompt"] = "question"
    rest = {role: synonyms for role, synonyms in names.items() if role not in mapping}
    mapping |= propose([column for column in free if column not in mapping.values()], rest)
    return Arrangement(table=table, columns={column: role for role, column in mapping.items()})


def propose_arrangement(profile: Profile, questions: Sequence[Scheme], table: str | None = None) -> Arrangement:
    """As `name_columns`, and for the other columns a guess from their cells and from what the study asks."""
    named = name_columns(profile, questions, table)
    columns, kind = dict(named.columns), named.table
    filled = [column for column in profile.order if column not in columns and profile.samples[column]]
    free = [column for column in filled if not _counts_rows(profile.columns[column], profile.samples[column])]
    if kind == "cases" and free and not set(columns.values()) & set(CONTENT):
        longest = max(free, key=lambda column: sum(map(len, profile.samples[column])))
        asks_of_outputs = any(each.about == "output" for each in questions)
        if asks_of_outputs and (prompt := _prompt_among(profile, free)):
            columns[prompt] = "prompt"
        elif "case" not in columns.values():
            sentences = [column for column in free if any(" " in cell for cell in profile.samples[column])]
            columns[(sentences or free)[0] if asks_of_outputs else longest] = "prompt" if asks_of_outputs else "text"
        elif not asks_of_outputs and max(map(len, profile.samples[longest])) > 40:
            columns[longest] = "text"
    by_name = questions_by_name(questions)
    asked = None
    for column in [column for column in free if column not in columns]:
        fitting = [each for each in questions if _are_labels(each, profile.samples[column])]
        if (own := by_name.get(fold(profile.columns[column]))) and (own in fitting or own.free_text):
            columns[column] = "each_question"
        elif fitting and (_SCORER.search(column) or not _DESCRIPTIVE.search(column)):
            asked = asked or fitting[0]
            columns[column] = "each_model" if _SCORER.search(column) else "each_reviewer"
        elif kind == "cases" and any(each.about == "output" for each in questions) and not _DESCRIPTIVE.search(column):
            columns[column] = "each_tool"
    for column in _measurements(profile, [column for column, role in columns.items() if role == "each_tool"]):
        del columns[column]
    if kind == "cases" and "each_question" in columns.values() and "reviewer" in profile.columns:
        return propose_arrangement(profile, questions, "labels")
    label = next((column for column, role in columns.items() if role == "label"), None)
    if label and (fitting := [each for each in questions if _are_labels(each, profile.samples[label])]):
        asked = fitting[0]
    needed = asked and "question" not in columns.values()
    return Arrangement(table=kind, columns=columns, fixed={"question": asked.key} if asked and needed else {})


def describe(profile: Profile, arrangement: Arrangement) -> str:
    """How a table was read, for the import's summary."""
    given = {column_name(column): role for column, role in arrangement.columns.items()}
    by_role: dict[str, list[str]] = {}
    for column in profile.order:
        by_role.setdefault(given.get(column) or "hidden metadata", []).append(profile.columns[column])
    parts = [f"{', '.join(names)} as {role.replace('each_', 'one column per ')}" for role, names in by_role.items()]
    made = "" if "case" in by_role else " It has no ids, so they were made from each case's content."
    return f"Read {profile.name} as {arrangement.table}: {'; '.join(parts)}.{made}"


def correct(
    profile: Profile, named: Arrangement, columns: Mapping[str, str], wide: str | None, fixed: Mapping[str, str]
) -> Arrangement:
    """Apply a user's corrections to an arrangement.

    `columns` overrule those named. With `wide`, each column that is left stands for one tool, reviewer or so.
    """
    given = {column_name(column): role for column, role in columns.items()}
    kept = {column: role for column, role in named.columns.items() if role not in given.values()}
    rest = dict.fromkeys(profile.order, f"each_{wide}" if wide else "")
    return validated(Arrangement, {"table": named.table, "columns": rest | kept | given, "fixed": fixed})


def missing_names(arrangement: Arrangement) -> list[str]:
    """What the rows need and no column says, so that it has to be given once for the file."""
    used = set(arrangement.columns.values())
    needs = {name for group in TABLES[arrangement.table].needs for name in group}
    wide = {"each_reviewer": "question", "each_model": "question", "each_question": "reviewer"}
    if not used.isdisjoint(wide) and "label" not in used:
        needs -= {"question", "reviewer", "model"}
    needs |= {name for role, name in wide.items() if role in used}
    return [name for name in ("question", "reviewer", "tool", "model") if name in needs - used]


def is_shown(table: str, role: str) -> bool:
    """Whether reviewers see a column's cells as they are, so that showing one gives nothing away."""
    return (role if table == "cases" else OF_THE_CASE.get(role)) in ("text", "prompt", "reference")


def are_numbers(samples: Sequence[str]) -> bool:
    return all(cell.lstrip("-").replace(",", "").replace(".", "").isdigit() for cell in samples)


def _prompt_among(profile: Profile, free: Sequence[str]) -> str | None:
    """Guess which free column is the prompt.

    Tools ask questions too, so cells that ask count only in the first column of sentences.
    """
    worded = [c for c in free if not _DESCRIPTIVE.search(c) and any(" " in cell for cell in profile.samples[c])]
    named = [column for column in worded if _PROMPT.search(column)]
    asking = [column for column in worded[:1] if _mostly_ask(profile.samples[column])]
    return next(iter(named + asking), None)


def _mostly_ask(samples: Sequence[str]) -> bool:
    return 2 * sum(cell.endswith(_QUESTION_MARKS) for cell in samples) > len(samples)


def _counts_rows(header: str, samples: Sequence[str]) -> bool:
    """Whether a column only numbers the rows.

    1, 2, 3… down the sheet is neither a tool's answers nor a reviewer's ratings. A few rows could be either.
    """
    runs = list(samples) == [str(number) for number in range(1, len(samples) + 1)]
    return runs and (len(samples) > 5 or not any(map(str.isalpha, header)))


def _measurements(profile: Profile, tools: Sequence[str]) -> list[str]:
    """The columns among these that are measurements and not tools.

    Decimals beside answers in words are a cost or a time, in whatever language the header is.
    """
    numeric = [column for column in tools if are_numbers(profile.samples[column])]
    if numeric == list(tools):
        return []
    return [column for column in numeric if not all(cell.lstrip("-").isdigit() for cell in profile.samples[column])]


def _which_table(profile: Profile, questions: Sequence[Scheme]) -> str:
    def has(role: str, *others: str) -> bool:
        return bool(propose(profile.order, {role: (*SYNONYMS.get(role, ()), *others)}))

    if (stem := Path(profile.name).stem.lower()) in TABLES:
        return stem
    if has("retriever") and has("start"):
        return "passages"
    if has("reviewer"):
        return "labels"
    if has("tool", "model", "model_name") and (
        has("output", *_OUTPUT) or (has("text") and "label" not in profile.order)
    ):
        return "outputs"
    if has("model") and has("label"):
        return "predictions"
    return "labels" if _names_questions(profile, questions) else "cases"


def _names_questions(profile: Profile, questions: Sequence[Scheme]) -> bool:
    column = propose(profile.order, {"question": SYNONYMS["question"]}).get("question", "")
    samples, known = profile.samples.get(column, ()), questions_by_name(questions)
    return any(fold(cell) in known for cell in samples)


def _are_labels(scheme: Scheme, samples: Sequence[str]) -> bool:
    try:
        return not scheme.free_text and all(read_label(scheme, cell) for cell in samples)
    except (Invalid, ValueError):
        return False
