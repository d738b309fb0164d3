"""The best that can be done without reading anything: one answer for each question."""

import numpy as np

from evaluations.stats.clusters import Floats, Ints, group


def commonest_labels(labels: Ints, questions: Ints) -> Ints:
    """For each row, its question's commonest label. Of equally common labels, the one with the lowest code."""
    asked, width = group(questions), int(labels.max(initial=0)) + 1
    counts = np.bincount(asked.index * width + labels, minlength=len(asked) * width).reshape(len(asked), width)
    return counts.argmax(axis=1)[asked.index]


def median_ratings(ratings: Floats, questions: Ints) -> Floats:
    """For each row, its question's median rating, which is the constant with the least mean absolute error."""
    asked = group(questions)
    sizes, ordered = np.bincount(asked.index), ratings[np.lexsort((ratings, asked.index))]
    starts = np.cumsum(sizes) - sizes
    return ((ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2)[asked.index]
