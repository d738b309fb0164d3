"""What an import did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evaluations.models import Study


@dataclass(frozen=True)
class Summary:
    study: Study
    created: bool
    # Rows by table: those that are new, and those that the study had already or that the files repeat.
    added: Mapping[str, int]
    known: Mapping[str, int]
    empty_labels: int
    off_vocabulary: int
    not_read: tuple[str, ...]
    notes: tuple[str, ...]
    # Rows by table that took the place of earlier ones.
    replaced: Mapping[str, int] = field(default_factory=dict)
    # Whether it tells what the import would have done.
    is_dry_run: bool = False

    def lines(self) -> list[str]:
        """The summary in words."""
        added = ", ".join(count_rows(count, table) for table, count in self.added.items() if count)
        known = ", ".join(count_rows(count, table) for table, count in self.known.items() if count)
        verbs = ("Would create", "Would correct", "Would add") if self.is_dry_run else ("Created", "Corrected", "Added")
        if self.created:
            lines = [f'{verbs[0]} the study "{self.study.slug}" with {added or "no cases"}.']
        elif self.replaced and not added:
            lines = [f'{verbs[1]} rows of "{self.study.slug}".']
        else:
            lines = [
                f'{verbs[2]} {added} to "{self.study.slug}".' if added else f'Nothing new for "{self.study.slug}".'
            ]
        if known:
            lines.append(f"Already there or repeated: {known}.")
        if self.empty_labels:
            lines.append(f"Skipped as no answer: {count_rows(self.empty_labels, 'empty labels')}.")
        if self.off_vocabulary:
            lines.append(f"Kept as off-vocabulary: {count_rows(self.off_vocabulary, 'predictions')}.")
        if self.not_read:
            more = f" and {len(self.not_read) - 20:,} more" if len(self.not_read) > 20 else ""
            lines.append(f"Not read: {', '.join(self.not_read[:20])}{more}.")
        return [*lines, *self.notes]


def count_rows(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"
