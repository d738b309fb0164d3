import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluations.reports.reading.spans import SpanLists

span = st.tuples(st.integers(0, 20), st.integers(1, 6)).map(lambda pair: [pair[0], sum(pair)])


def read(lists):
    reader, texts = SpanLists(), [json.dumps(spans) for spans in lists]
    return reader.spans(np.arange(len(lists)), np.r_[reader(texts[:2]), reader(texts[2:])])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.lists(span, max_size=3), st.lists(span, max_size=3)), max_size=5))
def test_spans_overlap_when_they_share_a_character(items):
    ours, theirs = read([first for first, _ in items]), read([second for _, second in items])
    shared = [any(max(a[0], b[0]) < min(a[1], b[1]) for a in first for b in second) for first, second in items]
    assert ours.overlapping(theirs, len(items)).tolist() == shared
