"""Which tools came after someone had unblinded, and which acts are therefore blind for them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, Min, Q
from django.db.models.functions import Coalesce

from evaluations.models import Batch, Exposure, Output, Study
from evaluations.schemes.decision import Rules

# The rulings or tag checks whose author had unblinded on their item.
AFTER_UNBLINDING = Q(after_unblinding=True)


class Look(NamedTuple):
    """One unblinding. `reviewer` is None for the operator."""

    reviewer: int | None
    newest_output: int
    at: datetime


@dataclass(frozen=True)
class ToolSight:
    # Oldest first.
    looks: list[Look]
    # By tool. Empty if every unblinding covers every output.
    first_output: dict[str, int]
    # When each import began, but for the first, which may be an export with other people's history.
    later_imports: dict[int, datetime]

    def wave_of(self, tool: str) -> int:
        """0 for the tools that the first unblinding covered, and higher for each group that came after another."""
        return len({look.newest_output for look in self.looks if not self._covers(look, [tool])})

    def earlier_looks(self, tool: str) -> dict[int, datetime]:
        """When each member first unblinded on other tools' outputs, if that was before this tool came."""
        before = (look for look in reversed(self.looks) if look.newest_output and not self._covers(look, [tool]))
        return {look.reviewer: look.at for look in before if look.reviewer}

    def late_for(self, tools: Collection[str]) -> Q:
        """A filter for the rulings or tag checks whose author could have seen the results of one of these tools.

        An import does not say who chose its rulings, so anyone's unblinding counts against those.
        """
        if not all(map(self.wave_of, tools)):
            return AFTER_UNBLINDING
        seen = {look.reviewer: look.at for look in reversed(self.looks) if self._covers(look, tools)}
        first = min(seen.values(), default=None)
        blind = Q(batch__in=[pk for pk, began in self.later_imports.items() if first is None or began < first])
        for reviewer in sorted({look.reviewer for look in self.looks if look.reviewer}):
            before = Q(at__lt=seen[reviewer]) if reviewer in seen else Q()
            blind |= Q(before, ~Q(batch__in=list(self.later_imports)), reviewer=reviewer)
        return AFTER_UNBLINDING & ~blind

    def _covers(self, look: Look, tools: Collection[str]) -> bool:
        return any(self.first_output.get(tool, 0) <= look.newest_output for tool in tools)


def differ_only_in_baseline(before: Mapping[str, Any] | None, after: Mapping[str, Any]) -> bool:
    """Whether two stored versions of the rules are the same but for the baseline."""
    if before is None:
        return False
    one, other = (Rules.model_validate(each).model_dump(exclude={"baseline"}) for each in (before, after))
    return one == other


def read_tool_sight(study: Study) -> ToolSight:
    """Read the unblindings. It reads every output's row if any came after one of them."""
    found = Exposure.objects.filter(study=study, kind=Exposure.Kind.UNBLINDED).order_by("at", "pk")
    looks = [Look(*each) for each in found.values_list(*Look._fields)]
    if all(look.newest_output >= study.newest_output for look in looks):
        return ToolSight(looks, {}, {})
    first = Min(Coalesce("repeats", "pk", output_field=BigIntegerField()))
    outputs = Output.objects.filter(study=study).values_list("tool").annotate(first=first)
    imports = Batch.objects.filter(study=study).order_by("pk").values_list("pk", "created_at")
    return ToolSight(looks, dict(outputs), dict(imports[1:]))
