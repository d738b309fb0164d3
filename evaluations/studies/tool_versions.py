"""Which tool is the baseline, the order in which tools came, and which of them are compared.

A version is a tool that joined a study which had others, under a name given at import or beside a baseline.
Its entry under `[tools]` says when it `joined` and which tool it is `held_against`, so an export keeps both.
"""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.db.models import Min

from evaluations.models import Output, Study
from evaluations.schemes.decision import Rules
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import current_rules

JOINED, HELD_AGAINST = "joined", "held_against"


@dataclass(frozen=True)
class ToolVersions:
    # The rules' baseline, or else the one that the newest version met. Empty if there is none.
    baseline: str
    # For each version, the round in which it came, from 1. Other tools are of round 0.
    joined: Mapping[str, int]
    # For each version, the last baseline that was older than itself.
    held_against: Mapping[str, str]

    def round_of(self, tool: str) -> int:
        return self.joined.get(tool, 0)

    def rival_of(self, tool: str) -> str:
        """The earlier tool beside which a version's outputs are dealt. Empty for a tool that is no version."""
        if self.baseline and self.round_of(self.baseline) < self.round_of(tool):
            return self.baseline
        return self.held_against.get(tool, "")

    def are_compared(self, one: str, other: str) -> bool:
        """Whether two tools are put side by side: those that came together, and a version with its rival."""
        if self.round_of(one) == self.round_of(other):
            return one != other
        earlier, later = sorted((one, other), key=self.round_of)
        return self.rival_of(later) == earlier


def read_tool_versions(study: Study, rules: Rules | None = None) -> ToolVersions:
    """Read the baseline and the versions, under these rules or else those in force. Too slow for a lock."""
    joined, held_against = {}, {}
    for name, facts in study.settings.get("tools", {}).items():
        match facts:
            case {"joined": int(number), "held_against": str(rival)} if number > 0:
                joined[name], held_against[name] = number, rival
    rules = rules or current_rules(study)
    newest_first = sorted(joined, key=joined.__getitem__, reverse=True)
    named = filter(None, [rules.baseline if rules else None, *(held_against[name] for name in newest_first)])
    baseline = next((name for name in named if Output.objects.filter(study=study, tool=name).exists()), "")
    return ToolVersions(baseline, joined, held_against)


def needs_votes_against_rival(study: Study) -> bool:
    """Whether `max_drop` rests on a preference, for which a vote beside a former baseline is no evidence."""
    rules = current_rules(study)
    if rules is None or rules.max_drop is None:
        return False
    return any(each.key == rules.primary and each.scheme.paired for each in current_questions(study))


def has_versions(study: Study) -> bool:
    """Whether any tool joined as a version. It costs no query."""
    return any(JOINED in facts and HELD_AGAINST in facts for facts in study.settings.get("tools", {}).values())


def list_tools(study: Study) -> list[str]:
    """The study's tools in the order in which they came. It reads every output's row."""
    first = dict(Output.objects.filter(study=study).values_list("tool").annotate(Min("pk")))
    versions = read_tool_versions(study)
    return sorted(first, key=lambda tool: (versions.round_of(tool), first[tool]))


def find_tool(name: str, tools: Iterable[str]) -> str | None:
    """The tool that has this name in any letter case or width."""
    return next((tool for tool in tools if plain_name(tool) == plain_name(name)), None)


def plain_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name.strip()).casefold()
