"""What an adoption decision rests on: the rules fixed beforehand, and the costs that no output records."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ModelWrapValidatorHandler, field_validator, model_validator

from evaluations.errors import Invalid, Problem
from evaluations.schemes.questions import Scheme, fold
from evaluations.schemes.validation import Strict, Text

DEFAULT_MAX_RATE = 0.1
NO_BASELINE = "a drop is measured from the baseline, so name one"
# The rules that are in the units of the primary question's score.
IN_SCORE_UNITS = ("threshold", "gap", "max_drop")


def _is_percentage(given: Any) -> bool:
    return isinstance(given, str) and given.strip().endswith("%")


def _typed_number(given: Any) -> Any:
    """Read a number as people type one: "80%", "3,5", or nothing. "1,500" could be read two ways, so it is refused."""
    if not isinstance(given, str):
        return given
    text = given.strip()
    whole, comma, rest = text.partition(",")
    if comma and len(rest) == 3 and rest.isdigit() and whole != "0":
        raise ValueError(f'write "{text}" without a thousands separator, and with a point for decimals')
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if _is_percentage(text) else 1) if text else None
    except ValueError:
        raise ValueError(f'"{text}" is not a number') from None


def _typed_amount(given: Any) -> Any:
    if _is_percentage(given):
        raise ValueError(f'"{given.strip()}" is a percentage, and this is an amount')
    return _typed_number(given)


def _typed_max_rate(given: Any) -> Any:
    return DEFAULT_MAX_RATE if (rate := _typed_number(given)) is None else rate


Typed = BeforeValidator(_typed_number)
Amount = Annotated[Annotated[float, Field(ge=0, le=1e12)] | None, BeforeValidator(_typed_amount)]


class TagGate(Strict):
    """One confirmed error with this tag, at this severity or above, rejects a tool."""

    tag: Text
    severity: Annotated[Literal["minor", "major", "critical"], BeforeValidator(fold)] = "minor"
    # It may be left out where only one question has the tag.
    question: Text = ""
    # A pass needs the upper limit of the tag's rate to be at most this.
    max_rate: Annotated[float, BeforeValidator(_typed_max_rate)] = DEFAULT_MAX_RATE

    @field_validator("max_rate")
    @classmethod
    def _can_be_shown(cls, rate: float) -> float:
        if rate == 0:
            raise ValueError("no number of cases can show a rate of 0; one confirmed error fails a tool at any rate")
        if not 0 < rate <= 1:
            raise ValueError("write a rate as 0.1 or 10%")
        return rate

    def __str__(self) -> str:
        level = {"minor": "", "major": "major or critical ", "critical": "critical "}[self.severity]
        return f"No {level}“{self.tag.replace('_', ' ')}” error"


class Rules(Strict):
    """study.toml's `[decision]`. `threshold`, `gap` and `max_drop` are in the units of the primary question's score."""

    primary: Text = ""
    # The tool that others are held against. Its name is hidden, so rules that are saved without it keep the last.
    baseline: Annotated[Text, Field(max_length=300)] | None = None
    threshold: Annotated[float | None, Typed] = None
    gap: Annotated[Annotated[float, Field(gt=0)] | None, Typed] = None
    # How much worse than the baseline a tool may score.
    max_drop: Annotated[float | None, Typed] = None
    gates: Annotated[tuple[TagGate, ...], Field(max_length=200)] = ()
    max_failure_rate: Annotated[Annotated[float, Field(ge=0)] | None, Typed] = None
    trial_must_help: bool = False
    # Which were typed as percentages. What those mean depends on the question, so `settle_rules` reads them.
    _percentages: tuple[str, ...] = ()

    @model_validator(mode="wrap")
    @classmethod
    def _note_percentages(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        rules = validate(given)
        if isinstance(given, Mapping):
            rules._percentages = tuple(name for name in IN_SCORE_UNITS if _is_percentage(given.get(name)))
        return rules


class OneOff(Strict):
    integration: Amount = None
    training: Amount = None


class Costs(Strict):
    """study.toml's `[costs]`, in the currency of the outputs' `cost`."""

    hourly_rate: Amount = None
    minor_edit_minutes: Amount = None
    rewrite_minutes: Amount = None
    # The number of outputs over which one-off costs are spread; by default, those in the study.
    volume: Annotated[Annotated[float, Field(ge=1, le=1e12)] | None, BeforeValidator(_typed_amount)] = None
    tools: dict[Text, OneOff] = {}


def default_primary(schemes: Sequence[Scheme]) -> Scheme | None:
    """The question marked primary, or else the only one that scores tools: there is then nothing to pick from."""
    scoring = [scheme for scheme in schemes if scheme.scores_tools]
    if any(scheme.primary for scheme in schemes):
        return next((scheme for scheme in scoring if scheme.primary), None)
    rated = [scheme for scheme in scoring if not scheme.tagged] or scoring
    return rated[0] if len(rated) == 1 else None


def settle_rules(rules: Rules, schemes: Sequence[Scheme], file: str = "") -> Rules:
    """The rules with every question and tag named as the study spells it, or a refusal that lists what does not fit."""
    causes: dict[str, str] = {}
    scoring = {scheme.key.casefold(): scheme for scheme in schemes if scheme.scores_tools}
    primary = scoring.get(rules.primary.strip().casefold()) if rules.primary else default_primary(schemes)
    scores = {name: getattr(rules, name) for name in IN_SCORE_UNITS}
    if primary is None:
        keys = ", ".join(scheme.key if file else f"“{scheme.prompt}”" for scheme in scoring.values())
        causes["primary"] = f"name a question that scores tools: {keys or 'this study has none'}"
    elif limits := primary.score_range:
        low, high = limits
        name_of_primary = primary.key if file else primary.prompt
        hint = "" if primary.numeric else "; write a rate as 0.8 or 80%"
        for name in rules._percentages if primary.numeric else ():
            scores[name] = round(100 * scores[name], 10)
            if limits != (0, 100):
                cause = f'"{name_of_primary}" is a scale from {low:g} to {high:g}, on which a percentage is ambiguous'
                causes[name] = f"{cause}; write it in points of that scale"
                scores[name] = None
        if scores["threshold"] is not None and not low <= scores["threshold"] <= high:
            causes["threshold"] = f'"{name_of_primary}" scores from {low:g} to {high:g}{hint}'
        if scores["gap"] is not None and scores["gap"] > high - low:
            causes["gap"] = f'two tools can differ by at most {high - low:g} on "{name_of_primary}"{hint}'
        if scores["max_drop"] is not None and scores["max_drop"] >= high - low:
            causes["max_drop"] = f'no tool could drop by more than {high - low:g} on "{name_of_primary}"{hint}'
    if (rules.max_drop or 0) < 0:
        causes["max_drop"] = "say how much worse a tool may be, without a minus sign"
    if (rules.max_failure_rate or 0) > 1:
        causes["max_failure_rate"] = "write a rate as 0.05 or 5%"
    gates = {}
    for number, gate in enumerate(rules.gates):
        found = [
            (scheme.key, label)
            for key, scheme in scoring.items()
            if gate.question.casefold() in ("", key)
            for label in scheme.tags
            if fold(label) == fold(gate.tag)
        ]
        if len(found) != 1:
            several = f'several questions have the tag "{gate.tag}"; name one as `question`'
            causes[f"gates.{number}"] = several if found else f'no question about outputs has the tag "{gate.tag}"'
        elif found[0] in gates:
            causes[f"gates.{number}"] = f'the tag "{gate.tag}" has a gate already'
        else:
            gates[found[0]] = gate.model_copy(update={"question": found[0][0], "tag": found[0][1]})
    if causes or primary is None:
        within = "decision." if file else ""
        raise Invalid(Problem(cause, file, field=within + field) for field, cause in causes.items())
    settled = {"primary": primary.key, "gates": tuple(gates[key] for key in sorted(gates))}
    return Rules.model_validate(dict(rules) | scores | settled)
