"""A guess that is being made: the roles that are settled, and the columns that are still free."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from evaluations.importers.mapping.guess.evidence import Evidence, count_different
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.roles import WIDE
from evaluations.importers.mapping.shapes import Shape
from evaluations.importers.sorted_files import Documents

CONTENT = ("document", "file", "prompt", "case_messages", "case_images")
OUTPUTS = ("output", "each_tool")


@dataclass
class Guess:
    columns: list[Evidence]
    holdings: Holdings
    documents: Documents
    # What each row is, if that was said.
    table: str | None
    roles: dict[str, str] = field(default_factory=dict)
    # The roles that the user gave.
    given: set[str] = field(default_factory=set)
    # As `ColumnMapping.headers`.
    said: dict[str, dict[str, str]] = field(default_factory=dict)
    unsure: list[str] = field(default_factory=list)
    # Whether the ids are those of cases that the study has.
    knows_cases: bool = False

    @property
    def asks_of_outputs(self) -> bool:
        questions = self.holdings.questions
        return any(each.about == "output" for each in questions) if questions else self.holdings.start != "documents"

    def free(self, *shapes: Shape) -> list[Evidence]:
        """The columns of these shapes, or of any, that have no role and lie in no record that has one."""
        return [
            each
            for each in self.columns
            if each.name not in self.roles
            and (not shapes or each.shape in shapes)
            and not (each.column.parent and any(each.name.startswith(f"{name}.") for name in self.roles))
        ]

    def having(self, *roles: str) -> list[Evidence]:
        return [each for each in self.columns if self.roles.get(each.name) in roles]

    def take(self, column: Evidence | None, role: str) -> None:
        """Give a column a role, unless the user has given that role to others."""
        if column and not (role in self.given and role not in WIDE):
            self.roles[column.name] = role

    def ranked(self, columns: Iterable[Evidence], role: str) -> list[Evidence]:
        """Those of the columns whose headers are usual for a role: the outermost and likeliest first."""
        ranks = [(each, rank) for each in columns if (rank := each.rank(role)) is not None]
        wanted = [(each, rank) for each, rank in ranks if not each.is_aside or not each.column.parent]
        return [each for each, _ in sorted(wanted, key=lambda pair: (len(pair[0].outer), pair[1]))]

    def best(self, columns: Iterable[Evidence], role: str) -> Evidence | None:
        return next(iter(self.ranked(columns, role)), None)

    def fits_a_class(self, column: Evidence) -> bool:
        """Whether a column's cells are the labels, in words, of one of the study's questions."""
        questions = [each for each in self.holdings.questions if each.has_classes or each.tagged]
        return column.shape != Shape.NUMBER and any(column.fit(each) > 0.5 for each in questions)

    def repeats_items(self) -> bool:
        """Whether several rows are about one case and output."""
        things = [
            *(self.having("case") or self.having("document", "file", "prompt")),
            *self.having("tool", "each_tool"),
        ]
        count = count_different(things)
        return count is not None and count < len(things[0].column.samples) and not self.best(self.free(), "run")
