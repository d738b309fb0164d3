"""Whether position or length moved the judgments, and whether reviewers could tell the tools apart."""

import numpy as np
from django.db.models.fields.json import KT

from evaluations.assignment.positions import position_of
from evaluations.models import Answer, Assignment, Guess
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import Scope
from evaluations.reports.figures.tools.grades import label_values
from evaluations.reports.figures.workflow import screens_of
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
from evaluations.reports.sections import Json
from evaluations.schemes.questions import Preference
from evaluations.stats import bias
from evaluations.stats.clusters import Floats, group
from evaluations.stats.codes import NONE


def leanings(basis: Basis, outputs: Outputs, scope: Scope) -> Json:
    """From votes; or from ratings, as votes between the outputs that one reviewer saw together."""
    rows, given = basis.rows, scope.own(basis.rows, basis.rows.blind)
    given = given.where(given.label >= 0)
    value, place = label_values(rows, scope.scheme, given.label), _places(rows, scope, given, "slot")
    one = outputs.of_item[given.item]
    if isinstance(scope.scheme, Preference):
        other, votes = outputs.other_of_item[given.item], 2 * value - 1
        ahead = _places(rows, scope, given, "other_slot") - place
    else:
        # An output's fields are averaged first, so that each pair of outputs gives one vote.
        screen = screens_of(rows, given).index
        shown = group(screen * len(outputs) + one)
        row = shown.members()
        first, second, votes = bias.implied_votes(screen[row], shown.sum(value) / shown.sum())
        one, other, ahead = one[row[first]], one[row[second]], place[row[second]] - place[row[first]]
    families, placed = outputs.family[one], ~np.isnan(ahead)
    found = {
        "position": bias.position_bias((votes * np.sign(ahead))[placed], families[placed]),
        "length": bias.length_bias(votes, outputs.length[one], outputs.length[other], families),
    }
    result: Json = {name: {"share": lean.share.as_json(), "flagged": lean.flagged} for name, lean in found.items()}
    if votes.size and not placed.any():
        result["position"]["share"]["reason"] = "Not tested: the answers do not say in which order outputs were shown."
    return result | {"question": scope.key}


def blinding(rows: Rows, outputs: Outputs) -> Json | None:
    """None if nobody was asked to guess. A slot that stood for several tools has no one right guess."""
    codes = Codes(outputs.tools, {"": NONE})
    guesses = Guess.objects.filter(study=rows.study, tools_in_slot=1)
    output, guessed, choices = read_columns(guesses, output=integers, tool=codes, choices=integers)
    output = positions(outputs.id, output)
    if not (kept := output >= 0).any():
        return None
    offered, at = int(np.bincount(choices[kept]).argmax()), output[kept]
    found = bias.blinding(guessed[kept], outputs.tool[at], outputs.family[at], offered)
    return {
        "index": found.index,
        "right": found.right.as_json(),
        "dont_know": found.dont_know,
        "chance": 1 / max(offered, 1),
        "flagged": found.flagged,
    }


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
