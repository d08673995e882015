"""Linear SVMs on sparse rows, each of one class against the rest.

This is the problem of scikit-learn's `LinearSVC` (squared hinge loss, C = 1, a penalised intercept), solved
likewise by coordinate descent on its dual. `LinearSVC` takes a class at a time, and cannot be cancelled.
Here a feature's weights for 16 classes share a cache line, so one pass over the rows serves them all.
"""

from typing import Any

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, blocks, weighted_blocks
from embedding_explorer.core.jit import kernel
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.simd import (
    LANES,
    Rows,
    add_to,
    highest,
    item,
    lanes_below,
    load,
    maximum,
    store,
    zero,
    zero_rows,
)
from embedding_explorer.core.threads import in_parallel

_TOLERANCE, _MOST_PASSES = 0.05, 100
_RIDGE = 0.5  # 1 / 2C


def predict(training: Any, classes: Ints, test: Any, progress: Progress) -> Ints:
    """The class of each row of `test`. Both matrices are CSR, and the classes are numbered from 0."""

    def best_of(group: slice) -> tuple[Ints, Floats]:
        weights = _fit(training, classes - group.start, progress)
        scores = (test @ weights[:-1] + weights[-1])[:, : group.stop - group.start]
        return group.start + scores.argmax(axis=1), scores.max(axis=1)

    groups = blocks(int(classes.max()) + 1, LANES)
    result, best = np.zeros(test.shape[0], np.int64), np.full(test.shape[0], -np.inf)
    for done, (found, scores) in enumerate(in_parallel(best_of, groups), 1):
        result, best = np.where(scores > best, found, result), np.maximum(scores, best)
        progress.report(done / len(groups))
    return result


def _fit(rows: Any, classes: Ints, progress: Progress) -> Floats:
    """A column for each of the classes 0 to 15. A row for each feature, and then the intercepts."""
    weights, duals = zero_rows(rows.shape[1] + 1, LANES), zero_rows(len(classes), LANES)
    cells = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data
    random, sizes = np.random.default_rng(0), np.diff(rows.indptr) + 1
    for _ in range(_MOST_PASSES):
        order, steepest = random.permutation(len(classes)), 0.0
        for block in weighted_blocks(sizes[order], 1_000_000):
            steepest = max(steepest, _descend(*cells, classes, order[block], weights, duals))
            progress.check()
        if steepest < _TOLERANCE:
            break
    return weights.data


@kernel
def _descend(
    starts: Ints, features: Ints, values: Floats, classes: Ints, order: Ints, weights: Rows, duals: Rows
) -> float:
    """Move each row's dual variables to their best. Returns the steepest slope that it went down."""
    intercept, steepest = len(weights.data) - 1, zero(weights)
    for row in order:
        scores, curvature = load(weights, intercept), np.float32(1 + _RIDGE)
        for cell in range(starts[row], starts[row + 1]):
            scores += item(values, cell) * load(weights, item(features, cell))
            curvature += item(values, cell) ** 2
        signs = 2.0 * (lanes_below(classes[row] + 1) - lanes_below(classes[row])) - 1.0
        old = load(duals, row)
        new = maximum(old - (signs * scores - 1.0 + _RIDGE * old) / curvature, 0.0)
        store(duals, row, new)
        change = (new - old) * signs
        steepest = maximum(steepest, maximum(change, 0.0 - change) * curvature)
        add_to(weights, intercept, change)
        for cell in range(starts[row], starts[row + 1]):
            add_to(weights, item(features, cell), item(values, cell) * change)
    return highest(steepest)
