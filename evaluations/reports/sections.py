"""Finding one's way in a report's JSON."""

from typing import Any

Json = dict[str, Any]


def without_baselines(report: Json, entries: list[Json]) -> list[Json]:
    """A baseline is a yardstick, so its weaknesses are no news where the team has models of its own."""
    return [entry for entry in entries if entry["model"] not in report["baselines"]] or entries


def leading_sections(report: Json) -> list[Json]:
    """The pooled section where there is one, and otherwise each question's."""
    return [report["overall"]] if report["overall"] else list(report["questions"].values())


def leading_entries(report: Json) -> list[Json]:
    """Each run's scores in those sections."""
    return [entry for section in leading_sections(report) for entry in section["models"]]
