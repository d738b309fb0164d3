"""The kinds of built-in scorer, and the settings that each takes: one entry of study.toml's `[[scorers]]`."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from evaluations.errors import Invalid, Problem
from evaluations.schemes.questions import Name, Scheme, fold
from evaluations.schemes.validation import Strict, Text, validated

COMPILE_SECONDS = 3
_COMPILE = "import regex, sys; regex.compile(sys.stdin.buffer.read().decode())"


def is_pass_fail(scheme: Scheme) -> bool:
    """Whether a question's labels divide outputs into those that pass and those that fail."""
    whole_output = scheme.about == "output" and not scheme.fields and scheme.judges == "generation"
    return whole_output and 0 < len(set(scheme.passing_labels)) < len(scheme.vocabulary)


def takes_evidence(scheme: Scheme) -> bool:
    """Whether a question is answered by citing the case's text or a whole output."""
    return scheme.cites_evidence and not scheme.fields and scheme.judges == "generation"


def label_for(scheme: Scheme, passed: bool) -> str:
    return next(label for label in scheme.vocabulary if scheme.passes(label) == passed)


class Method(Strict):
    title: ClassVar[str]

    name: Name
    kind: str
    # A question's key. It may be left out where only one fits.
    question: Name | None = None

    def check(self) -> None:
        """The checks that are too slow to repeat whenever a stored scorer is read. Raises ValueError with the cause."""

    def definition(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class AgainstReference(Method):
    # What stands between the alternatives of a reference answer. Empty if there are none.
    separator: Annotated[Text, Field(max_length=20)] = " | "


class Exact(AgainstReference):
    title = "Exact match"

    # "answer" keeps the signs and letters that decide an answer. "words" drops all articles and punctuation.
    normalise: Literal["answer", "words", "case", "none"] = "answer"


class Contains(Exact):
    title = "Contains"


class Pattern(AgainstReference):
    title = "Regular expression"

    pattern: Annotated[Text, Field(min_length=1, max_length=2_000)]
    mode: Literal["search", "whole", "absent", "extract"] = "search"

    def check(self) -> None:
        # `regex` unrolls nested repeats while it compiles, where its timeout does not apply.
        command = [sys.executable, "-P", "-c", _COMPILE]
        try:
            tried = subprocess.run(command, input=self.pattern.encode(), capture_output=True, timeout=COMPILE_SECONDS)
        except subprocess.TimeoutExpired:
            raise ValueError(f"the pattern takes more than {COMPILE_SECONDS} seconds to compile") from None
        if tried.returncode:
            cause = tried.stderr.decode(errors="replace").strip().rpartition("\n")[2].split(": ", 1)[-1]
            raise ValueError(f"the pattern is not a regular expression: {cause}")


class Numeric(AgainstReference):
    title = "Numeric tolerance"

    absolute: Annotated[float, Field(ge=0)] = 0
    relative: Annotated[float, Field(ge=0)] = 0
    number: Literal["last", "first"] = "last"


class JsonSchema(Method):
    title = "JSON Schema"

    # As text, since TOML has no null.
    source: Annotated[Text, Field(alias="schema", max_length=200_000)]

    @field_validator("source", mode="before")
    @classmethod
    def _as_text(cls, schema: Any) -> Any:
        return json.dumps(schema, default=str) if isinstance(schema, dict) else schema

    def check(self) -> None:
        import jsonschema  # Slow to import.

        try:
            schema = json.loads(self.source)
            if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
                raise ValueError("it must be an object, and its $schema an address")
            jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator).check_schema(schema)
            outside = next((ref for ref in _references(schema) if not ref.startswith("#")), None)
        except (ValueError, RecursionError, OverflowError, jsonschema.SchemaError) as error:
            raise ValueError(f"the schema is not a JSON Schema: {getattr(error, 'message', error)}") from None
        if outside is not None:
            raise ValueError(f'"{outside}" is outside the schema and is never fetched; copy it under $defs')


class Prompted(Method):
    """A scorer that asks the operator's endpoint. A setting that is left out is not sent."""

    model: Annotated[Text, Field(min_length=1, max_length=200)]
    instructions: Annotated[Text, Field(max_length=20_000)] = ""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    # Whether to send `response_format`, which some servers refuse.
    structured: bool = True


class Semantic(Prompted):
    title = "Semantic grader"


class Suggester(Prompted):
    title = "Evidence suggestions"


class Hybrid(Method):
    title = "Hybrid"

    parts: Annotated[tuple[Name, ...], Field(max_length=20)]
    policy: Literal["all", "decider", "person"]
    decider: Name | None = None

    @model_validator(mode="after")
    def _has_parts(self) -> Self:
        if len(set(self.parts)) < max(len(self.parts), 2) or self.name in self.parts:
            raise ValueError("a hybrid needs at least two other scorers as its parts, each named once")
        if self.policy == "decider" and self.decider not in self.parts:
            raise ValueError("decider must name one of the parts")
        if self.policy != "decider" and self.decider:
            raise ValueError('only the policy "decider" takes a decider')
        return self


KINDS: dict[str, type[Method]] = {
    "exact": Exact,
    "contains": Contains,
    "regex": Pattern,
    "numeric": Numeric,
    "json_schema": JsonSchema,
    "semantic": Semantic,
    "hybrid": Hybrid,
    "evidence": Suggester,
}


def read_method(definition: Mapping[str, Any], file: str = "") -> Method:
    within = f"scorers.{definition.get('name', '?')}" if file else ""
    kind = fold(definition.get("kind", ""))
    if kind not in KINDS:
        raise Invalid(Problem(f"kind must be one of {', '.join(KINDS)}", file=file, field=within))
    return validated(KINDS[kind], {**definition, "kind": kind}, file, within)


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (node[key] for key in ("$ref", "$dynamicRef") if isinstance(node.get(key), str))
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _references(child)
