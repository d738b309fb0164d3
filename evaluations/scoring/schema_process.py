"""Checks outputs against a JSON Schema, in a process that ends itself if one takes too long.

A schema can run for ever through `pattern`, `patternProperties` or references that branch, and nothing can interrupt
`jsonschema` from within. The first line of input is the schema and each further line an output, both as JSON strings.
"""

import faulthandler
import json
import sys
from typing import Any, NoReturn

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable


def main(seconds: float) -> None:
    schema = json.loads(json.loads(sys.stdin.readline()))
    kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    # An empty registry fetches nothing.
    validator = kind(schema, registry=Registry())
    for line in sys.stdin:
        faulthandler.dump_traceback_later(seconds, exit=True)
        reply = _check(validator, json.loads(line))
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), flush=True)


def _check(validator: Any, text: str) -> tuple[bool | None, str]:
    try:
        value = json.loads(text, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        return False, f"The output is not JSON: {error}"
    try:
        fault = jsonschema.exceptions.best_match(validator.iter_errors(value))
    except Unresolvable:
        return None, "A $ref of the schema leads nowhere within it."
    except RecursionError:
        return None, "The schema or the output is nested too deeply."
    return (False, f"At {fault.json_path}: {fault.message}"[:500]) if fault else (True, "The output fits the schema.")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")


if __name__ == "__main__":
    main(float(sys.argv[1]))
