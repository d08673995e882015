"""Answering thousands of analogy questions at once."""

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, blocks
from embedding_explorer.core.jit import kernel
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.simd import LANES, highest, load, maximum, zero
from embedding_explorer.core.threads import in_parallel
from embedding_explorer.vectors.word_vectors import COSMUL_EPSILON, WordVectors

_BLOCK = 256  # candidates at a time, so that their cosines with the question words stay in the cache


def best_answers(vectors: WordVectors, questions: Ints, standard: Ints, progress: Progress) -> Ints:
    """Each question's answer by 3CosAdd and by 3CosMul.

    Questions share their words, so each word's cosines are computed once and then only combined.
    """
    asked, places = np.unique(questions, return_inverse=True)
    places = places.reshape(-1, 3)
    best, answers = np.full((len(places), 2), -1e30, np.float32), np.full((len(places), 2), -1)
    for wide in blocks(len(standard) if len(places) else 0, max(_BLOCK, (1 << 23) // (len(asked) + 1))):
        cosines = np.full((len(asked), wide.stop - wide.start + _BLOCK), np.nan, np.float32)
        cosines[:, :-_BLOCK] = vectors.word_cosines(asked, wide)
        # NaN loses every comparison, which bars unusable words, and each question word with its variants.
        cosines[:, np.flatnonzero(~vectors.usable[wide])] = np.nan
        barred = np.flatnonzero(np.isin(standard[wide], asked))
        cosines[np.searchsorted(asked, standard[wide][barred]), barred] = np.nan

        def scan(part: slice, cosines: Floats = cosines, first: int = wide.start) -> None:
            _keep_best(cosines.ravel(), cosines.shape[1], first, places[part], best[part], answers[part])

        list(in_parallel(scan, blocks(len(places), 2048)))
        progress.report(wide.stop / len(standard))
    return answers


@kernel
def _keep_best(cosines: Floats, width: int, first: int, places: Ints, best: Floats, answers: Ints) -> None:
    for start in range(0, width - _BLOCK, _BLOCK):
        for question in range(len(places)):
            a, b, c = places[question, 0] * width, places[question, 1] * width, places[question, 2] * width
            sums = ratios = zero(cosines) - 1e30
            for at in range(start, start + _BLOCK, LANES):
                to_a, to_b, to_c = load(cosines, a + at), load(cosines, b + at), load(cosines, c + at)
                sums = maximum(to_b - to_a + to_c, sums)
                ratios = maximum((1 + to_b) * (1 + to_c) / (to_a + (1 + 2 * COSMUL_EPSILON)), ratios)
            if highest(sums) <= best[question, 0] and highest(ratios) <= best[question, 1]:
                continue
            for at in range(start, start + _BLOCK):
                to_a1, to_b1, to_c1 = cosines[a + at], cosines[b + at], cosines[c + at]
                ratio = (1 + to_b1) * (1 + to_c1) / (to_a1 + (1 + 2 * COSMUL_EPSILON))
                for method, score in enumerate((np.float32(to_b1 - to_a1 + to_c1), np.float32(ratio))):
                    if score > best[question, method]:
                        best[question, method], answers[question, method] = score, first + at
