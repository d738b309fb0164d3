from evaluations.corpus.chunks import steps
from tests.cast import N


def test_steps_shrink_once_someone_reviews_and_lose_nothing(make_team):
    team, remaining = make_team(), steps(range(12_000))
    first = next(remaining)
    team.ann.answer(N)
    rest = list(remaining)
    assert len(first) > 10 * max(map(len, rest))
    assert [number for step in (first, *rest) for number in step] == list(range(12_000))
