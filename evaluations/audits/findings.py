"""What an audit's counts mean. Each is a reason to look, and none is proof."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from evaluations.stats.overlap import NEAR, TEMPLATE

CANNOT_SEE = (
    "Paraphrases and translations, and templates with more than about a tenth of their words changed.",
    "Overlap with anything outside this study, such as a model's training data.",
    "Shortcuts in the wording itself, which the baseline can show, and any shortcut on a scale.",
    "Outputs are not compared with each other, and neither are documents that could not be read.",
)
GROUPS = {
    "duplicate": ("duplicates", "the same text"),
    "near_duplicate": ("near_duplicates", f"nearly the same text ({NEAR:.0%} or more)"),
    "template": ("shared_template", "many phrases in common"),
}


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["serious", "caution", "note"]
    text: str
    next_step: str


def about_groups(undecided: Mapping[str, int]) -> Iterator[Finding]:
    for kind, (code, what) in GROUPS.items():
        if number := undecided.get(kind):
            groups = "1 group of cases has" if number == 1 else f"{number:,} groups of cases have"
            yield Finding(
                code,
                "note" if kind == "template" else "caution",
                f"{groups} {what}, in different families. If they are related, intervals are too narrow.",
                "Read them side by side in the audit, then merge their families or dismiss them.",
            )


def about_splits(cut_families: int, crossing: int) -> Iterator[Finding]:
    if cut_families:
        families = "1 family has" if cut_families == 1 else f"{cut_families:,} families have"
        yield Finding(
            "cross_split_overlap",
            "serious",
            f"{families} cases in more than one split, so a model is tested on kin of what it was trained on.",
            "Make the splits again by family, in the audit, and train again.",
        )
    if crossing:
        cases = "1 case shares" if crossing == 1 else f"{crossing:,} cases share"
        yield Finding(
            "cross_split_overlap",
            "serious",
            f"{cases} {TEMPLATE:.0%} or more of the text's phrases with another split. A score may reward recall of "
            "that text.",
            "Read the shared text in the audit. If it is more than boilerplate, merge the families and split again.",
        )


def about_shortcuts(tests: Sequence[Mapping[str, Any]]) -> Iterator[Finding]:
    for test in tests:
        if test["flagged"]:
            found = test["balanced_accuracy"]
            yield Finding(
                "shortcut",
                "caution",
                f"Length and layout alone predict “{test['question']}” with a balanced accuracy of "
                f"{found['value']:.0%} (95% interval {found['low']:.0%} to {found['high']:.0%}; {found['n']:,} rows, "
                f"{found['families']:,} families), where chance is {test['chance']:.0%}. The labels differ most in "
                f"{test['strongest']}.",
                "Add cases that break the pattern, and expect a model to beat this before crediting it with reading.",
            )
