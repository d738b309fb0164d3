"""The example studies that ship with the product: one study folder each, under evaluations/examples."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from evaluations.errors import NotFound
from evaluations.importers.definition import FILE, read_definition
from evaluations.importers.folder import import_folder
from evaluations.models import Study, User

FOLDER = Path(__file__).parents[1] / "examples"
# The simplest first.
NAMES = ("evidence", "release", "ratings", "comparison", "scorers")


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    slug: str


def examples() -> list[Example]:
    definitions = {name: read_definition(FOLDER / name / FILE) for name in NAMES}
    return [Example(name, each.title, each.slug) for name, each in definitions.items()]


def start_example(user: User, name: str) -> Study:
    """A fresh copy of an example, with the user as its admin. It opens at once."""
    example = next((each for each in examples() if each.name == name), None)
    if example is None:
        raise NotFound(f'There is no example called "{name}".')
    taken = set(Study.objects.filter(slug__startswith=example.slug).values_list("slug", flat=True))
    slugs = (example.slug if number == 1 else f"{example.slug}-{number}" for number in count(1))
    slug = next(slug for slug in slugs if slug not in taken)
    return import_folder(FOLDER / name, slug, user, accept_masking=True).study
