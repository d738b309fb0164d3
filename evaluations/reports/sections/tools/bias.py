"""Whether position or length moved the judgments, and whether reviewers could tell the tools apart."""

from dataclasses import dataclass, replace

import numpy as np
from django.db.models.fields.json import KT

from evaluations.assignment.output_order import position_of
from evaluations.models import Answer, Assignment, Guess
from evaluations.reports.reading.columns import (
    Codes,
    integers,
    last_of_each,
    numbers,
    places_in,
    positions,
    read_columns,
)
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import Answers, Rows
from evaluations.reports.scopes import Scope
from evaluations.reports.sections.tools.figures import Bias, Blinding, Lean
from evaluations.reports.sections.tools.gradebook import Gradebook
from evaluations.reports.sections.tools.grades import label_values
from evaluations.reports.sections.workflow import screens_of
from evaluations.stats import bias
from evaluations.stats.clusters import Floats, Ints, group
from evaluations.stats.codes import NONE


@dataclass(frozen=True)
class Places:
    """The answers on which bias is measured, with where each one's output stood on the screen, or NaN.

    `other` is the same for a vote's second output.
    """

    scope: Scope
    given: Answers
    one: Floats
    other: Floats | None


@dataclass(frozen=True)
class Guesses:
    """Each guess's output, the tool that it named, and how many it could choose from."""

    output: Ints
    tool: Ints
    choices: Ints


def read_places(gradebook: Gradebook) -> Places:
    """Read the places for a preference if there is one, and otherwise for the leading question."""
    rows, leading = gradebook.rows, gradebook.scopes[gradebook.leading]
    scope = next((each for each in (leading, *gradebook.scopes.values()) if each.scheme.paired), leading)
    given = scope.own(rows, rows.blind)
    given = given.where(given.label >= 0)
    other = _places(rows, scope, given, "other_slot") if scope.scheme.paired else None
    return Places(scope, given, _places(rows, scope, given, "slot"), other)


def read_guesses(rows: Rows, outputs: Outputs) -> Guesses:
    """Read the guesses that have one right answer. A slot that stood for several tools has none."""
    guesses = Guess.objects.filter(study=rows.study, tools_in_slot=1)
    output, tool, choices = read_columns(
        guesses, output=integers, tool=Codes(outputs.tools, {"": NONE}), choices=integers
    )
    output = positions(outputs.id, output)
    return Guesses(output[output >= 0], tool[output >= 0], choices[output >= 0])


def measure_bias(rows: Rows, outputs: Outputs, places: Places) -> Bias:
    """Measure both biases from votes; or from ratings, as votes between the outputs that one reviewer saw together."""
    scope, given, place = places.scope, places.given, places.one
    value = label_values(rows, scope.scheme, given.label)
    one = outputs.of_item[given.item]
    if places.other is not None:
        other, votes = outputs.other_of_item[given.item], 2 * value - 1
        ahead = places.other - place
    else:
        # An output's fields are averaged first, so that each pair of outputs gives one vote.
        screen = screens_of(rows, given).index
        shown = group(screen * len(outputs) + one)
        row = shown.members()
        first, second, votes = bias.implied_votes(screen[row], shown.sum(value) / shown.sum())
        one, other, ahead = one[row[first]], one[row[second]], place[row[second]] - place[row[first]]
    families, ordered = outputs.family[one], ~np.isnan(ahead)
    position = bias.position_bias((votes * np.sign(ahead))[ordered], families[ordered])
    length, first_wins = bias.length_bias(votes, outputs.length[one], outputs.length[other], families), position.share
    if votes.size and not ordered.any():
        first_wins = replace(first_wins, reason="Not tested: the answers do not say in which order outputs were shown.")
    return Bias(
        position=Lean(share=first_wins, flagged=position.flagged),
        length=Lean(share=length.share, flagged=length.flagged),
        question=scope.key,
    )


def blinding(outputs: Outputs, guesses: Guesses) -> Blinding | None:
    """Test whether reviewers could tell the tools apart, or give None if nobody guessed."""
    if not guesses.output.size:
        return None
    offered, at = int(np.bincount(guesses.choices).argmax()), guesses.output
    found = bias.blinding(guesses.tool, outputs.tool[at], outputs.family[at], offered)
    return Blinding(
        index=found.index,
        right=found.right,
        dont_know=found.dont_know,
        chance=1 / max(offered, 1),
        flagged=found.flagged,
    )


def _places(rows: Rows, scope: Scope, given: Answers, side: str) -> Floats:
    """Where each answer's output, or its other output, stood on the screen. NaN if that is not known."""
    output = (rows.items.output if side == "slot" else rows.items.other)[given.item]
    places, made_here = _imported_places(rows, scope, given, side), given.assignment > 0
    if made_here.any():
        slots = dict(Assignment.objects.filter(study=rows.study).values_list("pk", "slots").iterator())
        shown = zip(output[made_here].tolist(), given.assignment[made_here].tolist(), strict=True)
        places[made_here] = numbers([position_of(pk, slots[assignment], None) for pk, assignment in shown])
    return places


def _imported_places(rows: Rows, scope: Scope, given: Answers, side: str) -> Floats:
    answers = Answer.objects.filter(study=rows.study, item__question__key=scope.key, stage=Answer.Stage.BLIND)
    named = answers.filter(metadata__has_key=side).annotate(named=KT(f"metadata__{side}")).order_by("pk")
    reviewers, names = places_in(rows.reviewers), Codes()
    item, reviewer, name = read_columns(named, item=integers, reviewer=reviewers, named=names)
    keys = item * len(reviewers) + reviewer
    latest = last_of_each(keys)
    place = numbers([position_of(0, None, each) for each in names.names])[name[latest]]
    return np.append(place, np.nan)[
        positions(keys[latest], rows.items.id[given.item] * len(reviewers) + given.reviewer)
    ]
