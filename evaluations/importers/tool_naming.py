"""What an import says of its tools: the name that their outputs were given, and whether they join as versions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from evaluations.errors import Invalid, Problem
from evaluations.formats import cells
from evaluations.importers.load import Load
from evaluations.importers.rows import KEY_LENGTH
from evaluations.importers.sources import Source, SourceRow
from evaluations.models import Case, Output, Sample, SignOff, Study, Terms
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.validation import refusing
from evaluations.studies.tool_versions import HELD_AGAINST, JOINED, find_tool, list_tools, read_tool_versions

ALIAS_LENGTH = MOST_ALIASES = 100


def check_tool_name(name: str | None, slug: str) -> str:
    """The name as it is stored, or "" if none was given. The study with this slug must not spell it otherwise."""
    if name is None:
        return ""
    name = cells.composed(name.strip())
    if not name or len(name) > KEY_LENGTH or not name.isprintable():
        raise Invalid(Problem(f"give a name of 1 to {KEY_LENGTH} characters, on one line", field="tool"))
    study = Study.objects.filter(slug=slug).first()
    if study and (known := find_tool(name, list_tools(study))) and known != name:
        cause = f'the study has "{known}"; spell it so to add to that version, or give a new version another name'
        raise Invalid(Problem(cause, field="tool"))
    return name


class Naming:
    """Puts the given name in the place of those that tables have for their outputs."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.own_names: set[str] = set()
        self._by_case: dict[str, str] = {}

    def name_output(self, own: str, case: str, file: str, row: int | None, is_a_name: bool = True) -> str:
        """Name an output whose tool is `own` in its file, where that may be no name but a column's header.

        Refuses a second tool on one case, which would pass for a run of the first.
        """
        if (first := self._by_case.setdefault(case, own)) != own:
            cause = f'case "{case}" has outputs of both "{first}" and "{own}", and one name cannot stand for two tools'
            raise Invalid(Problem(f"{cause}; import each by itself, or all without a name", file, row))
        self.own_names.update([own] * is_a_name)
        return self.name

    def name_mention(self, tool: str) -> str:
        """The tool that a label or a prediction means."""
        return self.name if tool in self.own_names else tool

    def rename(self, source: Source) -> Source:
        """A table of a study folder. Its outputs must be read before its other tables."""
        return source if source.table in ("cases", "passages") else replace(source, rows=self._rows(source))

    def _rows(self, source: Source) -> Iterator[SourceRow]:
        for file, number, row in source.rows:
            tools = {side: tool for side in ("tool", "other_tool") if (tool := cells.key(row.get(side)))}
            named = {side: self.name_mention(tool) for side, tool in tools.items()}
            if source.table == "outputs":
                named["tool"] = self.name_output(tools.get("tool", ""), cells.key(row.get("case")) or "", file, number)
            yield file, number, {**row, **named}


def describe_tools(load: Load, facts: Protocol | None, naming: Naming | None) -> Protocol | None:
    """The import's facts, with the names to mask for its tool, and the round and the rival of each new version."""
    brought = set(Output.everything.filter(batch=load.batch).values_list("tool", flat=True).distinct())
    if not brought:
        return facts
    said = facts.model_dump(mode="json", exclude_unset=True) if facts else {}
    tools = said.setdefault("tools", {})
    if naming and (aliases := sorted(own[:ALIAS_LENGTH] for own in naming.own_names - {"", naming.name})):
        own = tools.setdefault(naming.name, {})
        own["aliases"] = list(dict.fromkeys([*own.get("aliases", ()), *aliases]))[:MOST_ALIASES]
    for tool, marks in _find_versions(load, brought, bool(naming)).items():
        tools[tool] = tools.get(tool, {}) | marks
    with refusing():
        return Protocol.model_validate(said) if tools else facts


def store_facts(study: Study, facts: Protocol, created: bool) -> dict[str, dict[str, Any]]:
    """Add an import's tools and models to those that the study knows, and give what undoing it must take back."""
    brought: dict[str, dict[str, Any]] = {}
    for kind, named in facts.model_dump(mode="json", exclude_unset=True, include={"tools", "models"}).items():
        known = {} if created else study.settings.get(kind, {})
        brought[kind] = {name: said for name, said in named.items() if name not in known}
        brought[kind] |= {name: {} for name, said in named.items() if name in known and JOINED in said}
        study.settings[kind] = named | study.settings.get(kind, {})
        for name, said in named.items():
            stored = study.settings[kind][name]
            # A log adds to what tells its tools apart, and to what its scores were said to mean.
            stored |= {key: said[key] for key in ("identity", "means", JOINED, HELD_AGAINST) if key in said}
            if said.get("aliases"):
                stored["aliases"] = list(dict.fromkeys([*(stored.get("aliases") or ()), *said["aliases"]]))[:500]
    study.save(update_fields=["settings"])
    return brought


def _find_versions(load: Load, brought: set[str], is_named: bool) -> dict[str, dict[str, Any]]:
    """Mark the new tools as versions, if the study has others and they come under a name or meet a baseline."""
    study, earlier = load.study, list_tools(load.study)
    if not earlier or not (new := sorted(brought.difference(earlier))):
        return {}
    versions = read_tool_versions(study)
    # With those that this import brings.
    rules = Terms.everything.filter(study=study, kind=Terms.Kind.RULES).order_by("pk").last()
    chosen = rules and rules.content.get("baseline")
    baseline = chosen if chosen in earlier else versions.baseline
    if not (baseline or is_named):
        return {}
    if not baseline:
        adopted = SignOff.objects.filter(study=study, tool__in=earlier).order_by("number").last()
        baseline = adopted.tool if adopted else earlier[0]
    choice = " To hold it against another, choose the baseline in the decision rules." * (len(earlier) > 1)
    load.notes += [f'"{tool}" joins as a new version, and is compared with "{baseline}".{choice}' for tool in new]
    theirs = Case.objects.filter(study=study, exclusion="", outputs__tool=baseline).distinct()
    for tool in new:
        own = Output.everything.filter(batch=load.batch, tool=tool).values("case")
        if lacking := theirs.exclude(pk__in=own).count():
            load.notes.append(
                f'Cases of the baseline that "{tool}" has no output for: {lacking:,} of {theirs.count():,}. A decision '
                "rule takes them at their worst, so add them, or exclude them before you read its results."
            )
    if Sample.objects.filter(study=study).exists():
        load.notes.append("Only this study's sample is reviewed. Top it up or drop it to have the new outputs judged.")
    joined = max(versions.joined.values(), default=0) + 1
    return {tool: {JOINED: joined, HELD_AGAINST: baseline} for tool in new}
