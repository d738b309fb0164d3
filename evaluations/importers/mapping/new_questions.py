"""A question made from the answers that a file gives to it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from evaluations.formats import cells
from evaluations.importers.mapping.values import NEITHER, TIE, rating_number, split_tags, usual_side, usual_state
from evaluations.importers.mapping.worded_scales import find_points, name_points
from evaluations.schemes.questions import EVIDENCE_STATES, NON_ANSWERS, Scheme, fold, read_scheme

MOST_LABELS = 30
_MOST_KEPT = 5_000
_USUAL_SCALES = ((0, 1), (1, 5), (0, 5), (1, 7), (1, 10), (0, 10), (0, 100))
# What statistics programs and their users write for a rating that is missing.
_MISSING_CODES = frozenset({-1, -7, -8, -9, -77, -88, -98, -99, -999, 77, 88, 97, 98, 99, 777, 888, 998, 999, 9999})
_YES, _NO = {"yes", "y", "true", "1", "1.0"}, {"no", "n", "false", "0", "0.0"}


@dataclass
class Draft:
    """The answers that were seen, each in its first spelling."""

    wording: str
    lower_is_better: bool
    # Whether they are a model's answers on documents, which reviewers will check against the text.
    are_suggestions: bool = False
    about_outputs: bool = False
    between_outputs: bool = False
    answers: dict[str, str] = field(default_factory=dict)
    # The lowest and the highest, and those that may be codes.
    numbers: set[float] = field(default_factory=set)
    tools: set[str] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    # How often each of `answers` came.
    uses: Counter[str] = field(default_factory=Counter)

    def add(self, cell: Any, tools: Sequence[str]) -> None:
        """Take in one answer, which is about the outputs of these tools."""
        self.about_outputs |= len(tools) == 1
        self.between_outputs |= len(tools) > 1
        self.tools.update(map(fold, tools))
        text = cells.key(cell) or ""
        if fold(text) in NON_ANSWERS or (cells.is_missing(text) and fold(text) != NEITHER):
            return
        self.counts.update({"all": 1, "states": bool(usual_state(text)), "numbers": rating_number(text) is not None})
        if (number := rating_number(text)) is not None:
            plain = (self.numbers | {number}) - _MISSING_CODES
            self.numbers = ((self.numbers | {number}) & _MISSING_CODES) | ({min(plain), max(plain)} if plain else set())
        if len(self.answers) < _MOST_KEPT:
            # Of "NEUTRAL", "neutral" and "Neutral", reviewers get the last.
            self.answers[fold(text)] = max(self.answers.get(fold(text), text), text, key=str.istitle)
            self.uses[fold(text)] += 1

    def finish(self, taken: Collection[str]) -> Scheme:
        """The question, under a key that is not among those `taken`."""
        about = "output" if self.about_outputs else "case"
        is_a_key = re.fullmatch(r"[a-z]+(_[a-z0-9]+)+", self.wording)
        prompt = self.wording.replace("_", " ").capitalize() if is_a_key else self.wording
        return read_scheme({"key": make_key(self.wording, taken), "prompt": prompt, "about": about} | self._kind())

    def _kind(self) -> dict[str, Any]:
        folded, answers = self.answers.keys(), list(self.answers.values())
        picks = (each in self.tools or usual_side(each) or each in (TIE, "0", "win", "loss") for each in folded)
        if self.between_outputs and all(picks):
            return {"type": "preference", "about": "output"}
        if self.are_suggestions and 2 * self.counts["states"] >= self.counts["all"] and not {*folded} & {"2", "3"}:
            return {"type": "evidence"}
        # Labels or a range made from what a model read in each document would give its answers away.
        if self.are_suggestions and (len(answers) > 7 or 3 * len(answers) > self.counts["all"]):
            return {"type": "text"}
        if folded <= _YES | _NO:
            passing = ["no" if self.lower_is_better else "yes"] if self.about_outputs else []
            return {"type": "choice", "labels": ["yes", "no"], "pass": passing}
        better = "lower" if self.lower_is_better else "higher"
        # A stray "?" among ratings is asked about, and does not make labels of them.
        if 10 * self.counts["numbers"] >= 8 * self.counts["all"]:
            low, high = self._range()
            low, high = next(((a, b) for a, b in _USUAL_SCALES if a <= low and high <= b), (low, max(high, low + 1)))
            return {"type": "scale", "min": low, "max": high, "better": better}
        if not self.are_suggestions and (points := find_points(self.uses)):
            return {"type": "scale", "min": 1, "max": len(points), "better": better, "guidance": name_points(points)}
        if folded <= set(EVIDENCE_STATES):
            return {"type": "evidence"}
        split = [split_tags(None, each) for each in answers]
        tags = {fold(tag): tag for each in split for tag in each}
        # A label may have a comma in it. Tags are pieces that come in more than one company.
        are_tags = any(each.startswith("[") for each in answers) or len(tags) < sum(map(len, split))
        labels = sorted(tags.values() if are_tags else answers, key=str.casefold)
        if len(labels) < 2 - are_tags or len(labels) > MOST_LABELS or max(map(len, labels)) > 60:
            return {"type": "text"}
        return {"type": "tags" if are_tags else "choice", "labels": labels}

    def _range(self) -> tuple[float, float]:
        """The lowest and the highest rating. A 99 among ratings of 1 to 5 is none, and so is asked about."""
        plain = self.numbers - _MISSING_CODES
        if not plain or min(plain) < 0 or max(plain) > 10:
            return min(self.numbers), max(self.numbers)
        # -1 is a point of a scale that has a 0, and of thumbs up and down.
        is_point = -1 in self.numbers and (min(plain) < 1 or max(plain) < 3)
        return -1 if is_point else min(plain), max(plain)


def make_key(wording: str, taken: Collection[str]) -> str:
    stem = re.sub(r"\W+", "_", wording.casefold()).strip("_") or "question"
    # Long wordings often begin alike, and each must keep its key when another is left out.
    key = stem = stem if len(stem) <= 60 else f"{stem[:53]}_{sha256(stem.encode()).hexdigest()[:6]}"
    for number in range(2, len(taken) + 3):
        key = f"{stem}_{number}" if key in map(str.casefold, taken) else key
    return key


def describe_question(scheme: Scheme) -> str:
    """A new question, for the import's summary."""
    if scheme.numeric:
        low, high = scheme.bounds
        takes = f"a number from {low:g} to {high:g}, where {'lower' if scheme.lower_is_better else 'higher'} is better"
    elif scheme.paired or scheme.free_text:
        takes = "the best output" if scheme.paired else "any text"
    else:
        takes = f"{'any' if scheme.tagged else 'one'} of {', '.join(scheme.vocabulary)}"
    return f'New question: "{scheme.prompt}". Its answer is {takes}.'
