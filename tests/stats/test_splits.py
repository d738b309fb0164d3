import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import StandardScaler

from evaluations.stats.baselines import count_words, fit_and_guess, rounds
from evaluations.stats.shortcuts import _ridge, find_shortcut, layout_of
from evaluations.stats.splits import deal_folds, deal_splits

ROWS = st.lists(st.tuples(st.integers(0, 12), st.integers(-1, 2), st.booleans()), min_size=1, max_size=60)


def test_a_rare_label_is_spread_and_sizes_follow_the_shares():
    labels = np.arange(200) < 10
    for seed in range(5):
        dealt = deal_splits(np.ones(200), np.arange(200), labels, [60, 20, 20], seed)
        assert np.bincount(dealt[labels]).tolist() == [6, 2, 2]
        assert np.bincount(dealt).tolist() == [120, 40, 40]


def test_the_seed_decides():
    one, again, other = (deal_splits(np.ones(30), [], [], [50, 50], seed).tolist() for seed in (1, 1, 2))
    assert one == again != other


def test_no_split_is_left_empty():
    assert sorted(deal_splits([100, 1, 1], [], [], [98, 1, 1], 0)) == [0, 1, 2]


def test_folds_spread_each_label():
    labels = np.arange(50) < 5
    assert sorted(deal_folds(np.arange(50), labels, 5, 3)[labels]) == [0, 1, 2, 3, 4]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(ROWS, st.integers(0, 99), st.booleans())
def test_a_baseline_is_never_fitted_on_a_family_that_it_predicts(rows, seed, by_split):
    families, labels, training = map(np.array, zip(*rows, strict=True))
    predicted = []
    for fitted, tested in rounds(families, labels, training if by_split else None, seed):
        assert not set(families[fitted]) & set(families[tested])
        assert (labels[fitted] >= 0).all()
        assert not by_split or (training[fitted].all() and not training[tested].any())
        predicted += tested.tolist()
    assert len(predicted) == len(set(predicted))


def test_other_rows_words_and_labels_do_not_reach_a_fit():
    texts, labels = ["good fine"] * 5 + ["bad poor"] * 5 + ["fine"], np.array([0] * 5 + [1] * 5 + [0, 0])

    def guesses(last_text, last_label):
        labels[-1] = last_label
        found = fit_and_guess(count_words([*texts, last_text]), labels, np.arange(10), np.array([10, 11]), seed=1)
        return [(each.label[0], round(float(each.confidence[0]), 6)) for each in found]

    assert guesses("fine fine other", 1) == guesses("unseen words", 0)
    assert [label for label, _ in guesses("", 0)] == [0, 0]


def test_ridge_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(120, 6)), random.choice(3, 120, p=[0.6, 0.3, 0.1])
    scaled = StandardScaler().fit(x[:80]).transform(x)
    oracle = RidgeClassifier(class_weight="balanced").fit(scaled[:80], y[:80])
    assert _ridge(x[:80], y[:80], x[80:], 3).tolist() == oracle.predict(scaled[80:]).tolist()


def test_length_is_flagged_only_where_it_carries_the_label():
    random = np.random.default_rng(1)
    labels, noise = np.arange(100) % 2, random.normal(size=(100, 6))
    signal = find_shortcut(noise + np.outer(labels, [2, 0, 0, 0, 0, 0]), labels, np.arange(100))
    assert (signal.flagged, signal.strongest, signal.chance) == (True, "length", 0.5)
    assert not find_shortcut(noise, labels, np.arange(100)).flagged


def test_remembering_a_family_is_no_shortcut():
    random, families = np.random.default_rng(2), np.repeat(np.arange(12), 30)
    assert not find_shortcut(random.normal(size=(12, 6))[families], families % 2, families).flagged


def test_too_little_is_not_tested():
    found = find_shortcut([], [], [])
    assert (found.flagged, found.accuracy.value, found.chance) == (False, None, None)


def test_layout():
    assert layout_of("# Terms\n\n- pay 20\n(a) later.\nSIGNED BY")[1:] == (4, 2, 2, 2, 5)
