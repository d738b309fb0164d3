from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.assignment.output_order import shuffled_slots


@settings(derandomize=True)
@given(st.integers(2, 7), st.text(max_size=8), st.integers(0, 50))
def test_a_block_balances_positions_and_sides(count, seed, block):
    slots = list(range(count))
    orders = [shuffled_slots(slots, seed, turn) for turn in range(2 * count * block, 2 * count * (block + 1))]
    assert Counter(place for order in orders for place in enumerate(order)) == {(a, b): 2 for a in slots for b in slots}
    assert sum(order.index(0) < order.index(1) for order in orders) == count


def test_reviewers_get_different_sequences():
    ann, bo = ([shuffled_slots([1, 2, 3], seed, turn) for turn in range(12)] for seed in ("ann", "bo"))
    assert ann != bo
