"""Guesses what each row is, and the columns that are never shown, or only under their own name."""

from collections.abc import Callable
from contextlib import suppress

from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.importers.cases import EXERCISES, KINDS
from evaluations.importers.labels import ORIGINS, STAGES
from evaluations.importers.mapping import headers
from evaluations.importers.mapping.guess.evidence import Evidence
from evaluations.importers.mapping.guess.state import CONTENT, OUTPUTS, Guess
from evaluations.importers.mapping.records import COUNTS, DOES_NOT_COUNT
from evaluations.importers.mapping.roles import ANSWER_ROLES
from evaluations.importers.mapping.shapes import Shape
from evaluations.importers.sources import TABLES
from evaluations.schemes.questions import fold

_OWN_VALUES = {"kind": KINDS, "exercise": EXERCISES, "stage": STAGES, "origin": ORIGINS}
_SHAPES = {"at": (Shape.DATE,), "seconds": (Shape.NUMBER,), "cost": (Shape.NUMBER,), "run": (Shape.NUMBER, Shape.CODE)}


def which_table(guess: Guess, stem: str) -> str:
    """What each row is. `stem` is the file's name, which decides only if nothing else does."""
    found, tools = set(guess.roles.values()), guess.having("tool")
    if {"retriever", "start"} <= {each.name for each in guess.columns}:
        return "passages"
    if {"reviewer", "each_case"} & found or ("question" in found and "model" not in found):
        return "labels"
    if "model" in found:
        return "predictions"
    if len(tools) > 1 or (tools and "output" not in found):
        return "labels" if found & {*ANSWER_ROLES} else "outputs"
    if found & {"label", "each_question"} and guess.repeats_items():
        return "labels"
    has_runs = len(guess.having("each_tool")) == 1 and guess.best(guess.free(), "run")
    return "outputs" if tools or has_runs else stem if stem in TABLES else "cases"


def find_details(guess: Guess, table: str) -> None:
    for role in sorted(_wanted(guess, table) - set(guess.roles.values())):
        fitting = [each for each in guess.free() if each.name == role or each.shape in _SHAPES.get(role, Shape)]
        if (found := guess.best(fitting, role)) and _holds(guess, found, role):
            guess.take(found, role)
    cases = guess.having("case") or guess.having(*CONTENT)
    makes_cases = bool(guess.having(*CONTENT)) and not guess.knows_cases
    for each in guess.free(Shape.TEXT, Shape.NUMBER, Shape.CODE):
        is_status = each.letters.endswith("status") and {*map(fold, each.distinct)} <= COUNTS | DOES_NOT_COUNT
        if _is_reference(guess, each) and (makes_cases or table == "cases") and not guess.having("reference"):
            guess.take(each, "reference")
        elif is_status and table == "labels" and not guess.having("row_status"):
            guess.take(each, "row_status")
        elif table != "cases" and makes_cases and each.has(headers.OF_A_CASE) and not each.is_aside:
            guess.take(each if each.follows(cases) else None, "about_case")


def _wanted(guess: Guess, table: str) -> set[str]:
    """The roles that the tables which a row feeds could still use."""
    outputs, wanted = guess.having(*OUTPUTS), set()
    if guess.having(*CONTENT) or table == "cases":
        wanted |= {"family", "split", "kind", "exercise", "deal_order"}
    if outputs or guess.having("tool"):
        wanted |= {"run"}
    if any(each.shape == Shape.CONVERSATION for each in outputs):
        wanted |= {"system_message"}
    if len(outputs) == 1 and table == "outputs":
        wanted |= {"error", "abstained", "seconds", "cost", "context"}
    if table in ("passages", "probes"):
        wanted |= {*TABLES[table].names} - {"case"}
    elif table in ("labels", "predictions") or guess.having("label"):
        wanted |= {"quote", "spans", "other_tool", "other_run"}
        wanted |= (
            {"confidence", "rationale", "model_run", "error"}
            if table == "predictions"
            else {"note", "at", "origin", "stage"}
        )
        wanted |= {"seconds"} if table == "labels" else set()
        wanted |= {"field"} if any(each.fields for each in guess.holdings.questions) else set()
    return wanted


def _holds(guess: Guess, column: Evidence, role: str) -> bool:
    """Whether a column holds what ours does, and does not only share its name."""
    if role in _OWN_VALUES and column.distinct:
        return any(fold(cell.replace("-", " ")) in _OWN_VALUES[role] for cell in column.distinct)
    if role == "at" and column.name != role:
        # A time is not worth a refusal, so one that could be read in two ways stays a hidden text.
        habits = {habit for each in column.distinct if (habit := cells.date_habit(each))} - {cells.Habit.DOUBTFUL}
        settled = (cells.settled(each, *habits) if len(habits) == 1 else each for each in column.distinct)
        return len(habits) < 2 and all(_can_read(cells.moment, each) for each in settled)
    if role in ("seconds", "cost", "confidence"):
        return all(_can_read(cells.number, each) or cells.number_habit(each) for each in column.distinct)
    if role == "error":
        # Beside every output, an "error" is what someone found in it.
        outputs = guess.having(*OUTPUTS)
        is_own_form = guess.having("case") and guess.having("case")[0].name == "case"
        return (
            bool(is_own_form)
            or not column.cells
            or any(len(each.cells) < len(each.column.samples) for each in outputs)
            or not outputs
        )
    return role not in ("family", "split") or column.follows(guess.having("case") or guess.having(*CONTENT))


def _can_read(read: Callable[[object], object], cell: object) -> bool:
    with suppress(Invalid):
        return read(cell) is not None
    return False


def _is_reference(guess: Guess, column: Evidence) -> bool:
    """Whether it is a reference answer for reviewers to see, and not a label or a file number."""
    is_own_form = column.name == "reference" and any(each.name == "case" for each in guess.having("case"))
    is_answer = guess.asks_of_outputs and column.is_named("reference") and column.shape != Shape.CODE
    return (is_own_form or is_answer) and not (guess.fits_a_class(column) or column.is_aside)
