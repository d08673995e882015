"""Setting examples aside for testing, so that no copy of one is trained on."""

import numpy as np

from embedding_explorer.core.arrays import Bools, Ints

TEST_SHARE = 0.2
CHECK_SHARE = 0.1  # of the training examples, on which a head's settings are chosen
FEWEST_TO_TEST = 3  # distinct examples of a class


def held_out(classes: Ints, groups: Ints, share: float, seed: int) -> Bools:
    """That share of each class's groups. Every class keeps an example for training."""
    random = np.random.default_rng(seed)
    names, first = np.unique(groups, return_index=True)
    chosen = []
    for number in np.unique(classes[first]):
        own = random.permutation(names[classes[first] == number])
        if len(own) >= FEWEST_TO_TEST:
            chosen += own[: max(1, round(share * len(own)))].tolist()
    result = np.isin(groups, chosen)
    # A text with two labels counts under its first, and may have taken the other's last example with it.
    return result & ~np.isin(groups, groups[~np.isin(classes, classes[~result])])
