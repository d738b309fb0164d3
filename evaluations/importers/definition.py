"""study.toml: what a study asks, and by which rules."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.utils.text import slugify

from evaluations.errors import Invalid, Problem
from evaluations.formats import limits
from evaluations.formats.archives import open_zip
from evaluations.formats.text import decode
from evaluations.formats.versions import STUDY_FOLDER, check_format
from evaluations.models import Study
from evaluations.schemes.decision import Costs, Rules, settle_rules
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import Scheme, read_scheme
from evaluations.schemes.scorers import Method, read_method
from evaluations.schemes.validation import Strict, Text, validated
from evaluations.studies.guidance import was_once_told
from evaluations.studies.questions import current_questions

FILE = "study.toml"


@dataclass(frozen=True)
class Definition:
    slug: str
    title: str
    protocol: Protocol
    questions: tuple[Scheme, ...]
    scorers: tuple[Method, ...] = ()
    rules: Rules | None = None
    costs: Costs | None = None


class _Heading(Strict):
    slug: Text = ""
    title: Text = ""
    questions: tuple[dict[str, Any], ...] = ()
    scorers: tuple[dict[str, Any], ...] = ()
    decision: Rules | None = None
    costs: Costs | None = None


def read_definition(path: Path, slug: str | None = None) -> Definition:
    """Read and check study.toml. `slug` overrides the file's. With neither, the title gives it."""
    settings = _parse(path)
    check_format(settings.pop("format", 1), STUDY_FOLDER, FILE)
    own = {name: settings.pop(name) for name in _Heading.model_fields if name in settings}
    problems: list[Problem] = []
    questions, scorers = [], []
    heading = validated(_Heading, own, FILE)
    try:
        protocol = validated(Protocol, settings, FILE)
    except Invalid as error:
        problems += error.problems
    for question in heading.questions:
        try:
            questions.append(read_scheme(question, FILE))
        except Invalid as error:
            problems += error.problems
    for scorer in heading.scorers:
        try:
            scorers.append(read_method(scorer, FILE))
        except Invalid as error:
            problems += error.problems
    slug = (slug or heading.slug).strip() or slugify(heading.title)[:80]
    if not slug:
        problems.append(Problem('give the study a short name, such as slug = "grant-reports"', FILE, field="slug"))
    if not heading.questions:
        problems.append(Problem("a study needs at least one [[questions]] entry", FILE))
    if problems:
        raise Invalid(problems)
    title = heading.title.strip() or heading.slug or slug
    rules = settle_rules(heading.decision, questions, FILE) if heading.decision else None
    return Definition(slug, title, protocol, tuple(questions), tuple(scorers), rules, heading.costs)


def differences(definition: Definition, study: Study) -> list[Problem]:
    """Where a definition is at odds with the study that has its slug."""
    ours, stored = definition.protocol.model_dump(mode="json"), study.protocol.model_dump(mode="json")
    # A baseline fitted here, or a split sealed here, is no reason to refuse the folder that the study came from.
    stored["models"] = {name: facts for name, facts in stored["models"].items() if name in ours["models"]}
    # Nor is a tool that only one of the two has, or what an import has noted of one.
    both = ours["tools"].keys() & stored["tools"].keys()
    ours["tools"] = {name: {key: said for key, said in ours["tools"][name].items() if said} for name in both}
    stored["tools"] = {name: {key: stored["tools"][name].get(key) for key in ours["tools"][name]} for name in both}
    # A due date moves, and changes no result.
    del ours["due"]
    del ours["overlap_seed"]
    if not ours["sealed"]:
        del ours["sealed"]
    # Nor is feedback that was turned off, by an admin or an upgrade, if the folder says nothing of it.
    if "feedback" not in definition.protocol.model_fields_set:
        del ours["feedback"]
    # Nor are names that an admin added to the masking lists.
    if all(set(names) <= set(stored["masking"][kind]) for kind, names in ours["masking"].items()):
        del ours["masking"]
    # Nor is guidance that it had before a lead added to it.
    if was_once_told(study, definition.protocol):
        del ours["guidance"], ours["examples"]
    schemes = {question.key: question.scheme.definition() for question in current_questions(study)}
    fields = ["title"] if definition.title != study.title else []
    fields += [name for name in ours if ours[name] != stored[name]]
    fields += [f"questions.{each.key}" for each in definition.questions if each.definition() != schemes.get(each.key)]
    cause = f'the study "{study.slug}" exists and differs in this; edit the study, or import under another slug'
    return [Problem(cause, FILE, field=field) for field in fields]


def _parse(path: Path) -> dict[str, Any]:
    limits.check_size(path, FILE, limits.TEXT_LENGTH)
    try:
        return tomllib.loads(decode(path.read_bytes(), FILE, None))
    except (ValueError, RecursionError) as error:
        raise Invalid(Problem(f"this is not valid TOML: {error}", FILE)) from None


def is_study_folder(path: Path) -> bool:
    """Whether a folder or a zip has a study.toml, at its top or in its one folder."""
    if path.is_dir():
        return any(each.name.lower() == FILE for each in path.iterdir())
    if path.suffix.lower() != ".zip":
        return False
    with open_zip(path, path.name) as archive:
        return any(re.fullmatch(r"([^/\\]*[/\\])?study\.toml", name, re.IGNORECASE) for name in archive.namelist())
