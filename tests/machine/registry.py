"""How an action or an invariant joins the machine: decorate a function in any module of its folder."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

ACTIONS = {}
INVARIANTS = []


class RefusedError(Exception):
    """The site turned a request down with a message, as it may."""


@dataclass(frozen=True)
class Action:
    run: Callable
    when: Callable
    weight: int
    voids: bool


def action(when=lambda world: True, weight=1, voids=False):
    """Add `function(world, random)`. It is chosen only `when` it has a fair chance, and has succeeded if it returns.

    Only an action that `voids` may take answers out of the results' reach, by retiring their items.
    """

    def add(function):
        ACTIONS[function.__name__] = Action(function, when, weight, voids)
        return function

    return add


def invariant(function):
    """Add `function(world)`. It runs after every step, and whatever it writes is rolled back."""
    INVARIANTS.append(function)
    return function


def load():
    for path in sorted(Path(__file__).parent.glob("*/*.py")):
        import_module(f"tests.machine.{path.parent.name}.{path.stem}")
