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


def is_pool(section: Json | None) -> bool:
    """Whether a section holds several questions."""
    return section is not None and section["key"] is None


def question_alphas(report: Json) -> list[float]:
    """Each question's alpha, where it has one. A pool's rises when questions differ in their commonest label."""
    alphas = (section["agreement"]["alpha"]["value"] for section in report["questions"].values())
    return [alpha for alpha in alphas if alpha is not None]
