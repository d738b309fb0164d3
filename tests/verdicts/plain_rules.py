"""The tests of docs/methods.md ("Verdicts"), written out in loops. Nothing here comes from the product.

A table is a list of rows in the stored order of their families.
"""

from collections import defaultdict
from fractions import Fraction
from itertools import product
from math import sqrt
from typing import NamedTuple

from scipy.special import betaincinv, stdtr, stdtrit

STAKES = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.95)
LEAST_LEAD = Fraction(1, 100)
FEWEST_FAMILIES = 10


class Row(NamedTuple):
    family: int
    value: Fraction | None
    lowest: Fraction
    highest: Fraction
    open: bool = False


def mean(values):
    known = [value for value in values if value is not None]
    return sum(known, Fraction(0)) / len(known) if known else None


def negated(table):
    return [row._replace(value=None, lowest=-row.highest, highest=-row.lowest) for row in table]


def less(table, amount):
    return [row._replace(value=None, lowest=row.lowest - amount, highest=row.highest - amount) for row in table]


def by_family(table, column):
    families = defaultdict(list)
    for row in table:
        if getattr(row, column) is not None:
            families[row.family].append(getattr(row, column))
    return list(families.values())


def overall(families):
    return mean(value for family in families for value in family)


def jackknife(families):
    total, rows, count = sum(map(sum, families)), sum(map(len, families)), len(families)
    without = [Fraction(total - sum(family)) / (rows - len(family)) for family in families]
    centre = mean(without)
    return Fraction(count - 1, count) * sum((each - centre) ** 2 for each in without)


def standard_error(families):
    return sqrt(jackknife(families) + Fraction(2, len(families) ** 2))


def mean_limits(families):
    reach = stdtrit(len(families) - 1, 0.975) * standard_error(families)
    return overall(families) - reach, overall(families) + reach


def proportion_limits(families):
    rows, share = sum(map(len, families)), overall(families)
    size = Fraction(sum(len(family) ** 2 for family in families), rows)
    rarer = min(sum(sum(family) > 0 for family in families), sum(sum(family) < len(family) for family in families))
    effect = size
    if rarer and len(families) > 1:
        effect = min(max(jackknife(families) * (rows - 1) / (share * (1 - share)), 1), size)
    effective = float(rows * (rarer + 1) / (rarer * effect + size))
    hits = share * effective
    return (
        0 if share == 0 else betaincinv(hits, effective - hits + 1, 0.025),
        1 if share == 1 else betaincinv(hits + 1, effective - hits, 0.975),
    )


def worst_cases(table):
    """Each family's values at their lowest, and then with the highest, or the smallest, raised one after another."""
    lowest, highest, centre = by_family(table, "lowest"), by_family(table, "highest"), mean(row.lowest for row in table)
    unsure = [place for place in range(len(lowest)) if lowest[place] != highest[place]]
    unsure.sort(key=lambda place: len(lowest[place]) * centre - Fraction(sum(lowest[place] + highest[place])) / 2)
    for ranked, raised in product(
        (unsure, sorted(unsure, key=lambda place: len(lowest[place]))), range(len(unsure) + 1)
    ):
        if raised <= 8 or raised >= len(unsure) - 8:
            yield [highest[place] if place in ranked[:raised] else family for place, family in enumerate(lowest)]


def best_cases(table):
    return ([[-value for value in family] for family in families] for families in worst_cases(negated(table)))


def p_of_lead(table):
    """The two-sided p-value for the lead at its worst."""
    families = by_family(table, "lowest")
    if len(families) < FEWEST_FAMILIES or overall(families) <= LEAST_LEAD:
        return 1
    t = min((overall(each) - LEAST_LEAD) / standard_error(each) for each in worst_cases(table))
    return 2 * stdtr(len(families) - 1, -t)


def holm(p_values):
    adjusted, largest = {}, 0
    for rank, pair in enumerate(sorted(p_values, key=p_values.get)):
        adjusted[pair] = largest = max(largest, min(1, (len(p_values) - rank) * p_values[pair]))
    return adjusted


def percentile_90(sizes):
    sizes = sorted(sizes)
    below, part = divmod(Fraction(9, 10) * (len(sizes) - 1), 1)
    return sizes[below] + part * (sizes[min(below + 1, len(sizes) - 1)] - sizes[below])


def betting_shows(table, margin, bar):
    """Whether the mean of `lowest` is shown to exceed the margin."""
    families = by_family(table, "lowest")
    if len(families) < FEWEST_FAMILIES:
        return False
    usual, wealth, read = percentile_90(map(len, families)), dict.fromkeys(STAKES, 1.0), 0
    for count, family in enumerate(families, 1):
        read += len(family)
        gain = float(min(1, len(family) / usual) * (mean(family) - margin) / (1 + margin))
        for stake in STAKES:
            wealth[stake] *= 1 + stake * gain
        if count >= FEWEST_FAMILIES and sum(wealth.values()) / len(STAKES) >= bar:
            known = table[:read] + [row for row in table[read:] if not row.open]
            if mean(row.lowest for row in known) > margin:
                return True
    return False


def look_is_due(table):
    return not any(row.open for row in table)


def wins(leads, tools):
    """From the table of each pair, the methods by which each (winner, loser) holds."""
    sides = {pair: {pair: table, pair[::-1]: negated(table)} for pair, table in leads.items()}
    p_values = {
        side: p_of_lead(table) if look_is_due(table) else 1 for both in sides.values() for side, table in both.items()
    }
    adjusted = holm({pair: min(p_values[side] for side in both) for pair, both in sides.items()})
    found = defaultdict(set)
    for pair, both in sides.items():
        if adjusted[pair] < 0.05:
            found[min(both, key=p_values.get)].add("final_look")
        for side, table in both.items():
            if betting_shows(table, LEAST_LEAD, 40 * (len(tools) - 1)):
                found[side].add("betting")
    return dict(found)


def outcome(leads, tools, won, gap):
    """The comparison's state and winner."""
    unbeaten = [tool for tool in tools if not any(loser == tool for _, loser in won)]
    if len(unbeaten) == 1 and len(tools) > 1:
        [best] = unbeaten
        beaten = {tool for tool in tools if (best, tool) in won}
        own = {second: table for (first, second), table in leads.items() if first == best}
        own |= {first: negated(table) for (first, second), table in leads.items() if second == best}
        behind = {tool for tool, table in own.items() if sum(row.lowest for row in table if not row.open) >= 0}
        for _ in tools:
            beaten |= {loser for (winner, loser), how in won.items() if winner in beaten and "betting" in how} & behind
        if len(beaten) == len(tools) - 1:
            return "winner", best
    if len(unbeaten) > 1:
        among = [table for pair, table in leads.items() if set(pair) <= set(unbeaten)]
        if all(betting_shows(side, -gap, 20) for table in among for side in (table, negated(table))):
            return "too_close", None
    return "undecided", None


def threshold_result(table, threshold, limits):
    """The result, and the methods by which it holds. `limits` makes the score's interval."""
    found = defaultdict(set)
    if look_is_due(table) and len(by_family(table, "lowest")) >= FEWEST_FAMILIES:
        if all(limits(each)[0] >= threshold for each in worst_cases(table)):
            found["passes"].add("final_look")
        if all(limits(each)[1] < threshold for each in best_cases(table)):
            found["fails"].add("final_look")
    if betting_shows(less(table, threshold), 0, 40):
        found["passes"].add("betting")
    if betting_shows(negated(less(table, threshold)), 0, 40):
        found["fails"].add("betting")
    result = next((each for each in ("fails", "passes") if each in found), "lacks_evidence")
    return result, found[result]


def drop_result(leads, drop):
    """The result of a version with these leads over the baseline, and the methods by which it holds."""
    found, table = defaultdict(set), [row._replace(open=row.open and row.lowest < row.highest) for row in leads]
    if look_is_due(table) and len(by_family(table, "lowest")) >= FEWEST_FAMILIES:
        if all(mean_limits(each)[0] >= -drop for each in worst_cases(table)):
            found["passes"].add("final_look")
        if all(mean_limits(each)[1] < -drop for each in best_cases(table)):
            found["fails"].add("final_look")
    if betting_shows(table, -drop, 40):
        found["passes"].add("betting")
    if betting_shows(negated(table), drop, 40):
        found["fails"].add("betting")
    result = next((each for each in ("fails", "passes") if each in found), "lacks_evidence")
    return result, found[result]


def rate_is_within(table, limit):
    """Whether the upper limit of the rate is, with the rows at their highest."""
    return len(by_family(table, "highest")) >= FEWEST_FAMILIES and all(
        proportion_limits(each)[1] <= limit for each in best_cases(table)
    )
