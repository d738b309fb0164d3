"""A preference among the outputs on one screen."""

import math
from collections.abc import Sequence
from typing import Literal

from evaluations.schemes.questions.base import NON_ANSWERS, Measure, fold
from evaluations.schemes.questions.nominal import Nominal

# What each outcome is worth to the first output of a pair.
VOTES = {"win": 1.0, "tie": 0.5, "loss": 0.0}
# A preference as the other output of the pair has it.
OPPOSITE = {"win": "loss", "loss": "win"}


class Preference(Nominal):
    """A reviewer picks a slot, a ranking such as "B>A=C", "tie" or "none". Each pair's outcome is stored."""

    title = "Preference: the best of several outputs"
    form_fields = ("ranked", "primary")
    control = "outputs"
    required = True
    adjudicated = False
    has_classes = False
    free_text = False
    typed_as_text = True
    measure = Measure("win_rate", "Win rate", "win rate")
    paired = True

    about: Literal["case", "output"] = "output"
    # Whether reviewers put all the outputs in order, rather than pick the best.
    ranked: bool = False

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return tuple(VOTES)

    @property
    def ranks_outputs(self) -> bool:
        return self.ranked

    def read_answer(self, given: object, slots: Sequence[str]) -> str:
        if self.ranked and fold(given) not in ("tie", "none", *NON_ANSWERS):
            return _read_ranking(str(given), slots)
        picks = {fold(pick): pick for pick in (*slots, "tie", "none", *NON_ANSWERS)}
        if fold(given) not in picks:
            raise ValueError(f'"{given}" is not one of {", ".join(slots)}, tie, none')
        return picks[fold(given)]

    @staticmethod
    def outcome(pick: str, slot: str, other_slot: str) -> str | None:
        """What a pick says of the output in `slot` against the one in `other_slot`. Nothing, if a third was best."""
        if pick in NON_ANSWERS:
            return pick
        if pick in ("tie", "none") or slot == other_slot:
            return "tie"
        ranks = {each: rank for rank, equals in enumerate(pick.split(">")) for each in equals.split("=")}
        if slot not in ranks and other_slot not in ranks:
            return None
        mine, theirs = ranks.get(slot, math.inf), ranks.get(other_slot, math.inf)
        return "tie" if mine == theirs else "win" if mine < theirs else "loss"

    def counted_as(self, label: str) -> Sequence[str]:
        # Which output of a pair comes first is arbitrary, so the preferred one does.
        return ["win" if label == "loss" else label]

    @property
    def scores_tools(self) -> bool:
        return True

    def label_value(self, label: str) -> float:
        return VOTES[label]

    @property
    def bands(self) -> tuple[str, ...]:
        return self.vocabulary[::-1]


def _read_ranking(given: str, slots: Sequence[str]) -> str:
    ranks = [sorted(each.strip().upper() for each in equals.split("=")) for equals in given.split(">")]
    if sorted(each for equals in ranks for each in equals) != sorted(slots):
        raise ValueError(f'rank every output once, best first, as in "{">".join(slots)}", with = between equals')
    return ">".join(map("=".join, ranks)) if len(ranks) > 1 else "tie"
