"""The heads that need no PyTorch, on one vector an example: logistic regression and a small network."""

from collections.abc import Mapping

import numpy as np

from embedding_explorer.core.arrays import Bools, Floats, Ints, blocks
from embedding_explorer.core.progress import Progress

Weights = Mapping[str, Floats]

# scikit-learn's C, for vectors of about unit length. Each step is tried until the held-back loss rises.
_FREEDOMS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
USUAL_FREEDOM = 10.0
# In training the right class must win by this much. That overstates the odds, so they are scaled afterwards.
MARGIN = 2.0
_SHARPNESSES, _USUAL_SHARPNESS = np.geomspace(0.2, 1.2, 12), 0.6
_FEWEST_TO_CHOOSE, _MOST_TO_CHOOSE = 30, 60_000
_HIDDEN, _PATIENCE = 256, 4


def softmax(scores: Floats) -> Floats:
    """In place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -60, out=scores), out=scores)  # smaller numbers would be denormal, and slow
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def probabilities(weights: Weights, vectors: Floats) -> Floats:
    if "hidden" in weights:
        vectors = np.maximum(vectors @ weights["hidden"] + weights["hidden bias"], 0)
    return softmax(vectors @ weights["output"] + weights["output bias"])


def layer_shares(weights: Weights) -> tuple[float, ...]:
    """What a layer-mix head learnt. Empty for any other."""
    return tuple(softmax(weights["mix"][None].copy())[0].tolist()) if "mix" in weights else ()


def _standardised(vectors: Floats) -> tuple[Floats, Floats, Floats]:
    """A copy whose dimensions count alike, with rows of about unit length; then the mean and scale used."""
    result = vectors.astype(np.float32)
    mean = result.mean(axis=0, dtype=np.float64).astype(np.float32)
    result -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", result, result) / len(result))
    scale = 1 / (np.maximum(spread, 0.1 * spread.mean() + 1e-9) * result.shape[1] ** 0.5)
    result *= scale
    return result, mean, scale


def _for_raw_vectors(
    name: str, matrix: Floats, bias: Floats, mean: Floats, scale: Floats
) -> dict[str, Floats]:
    matrix = matrix * scale[:, None]
    return {name: matrix.astype(np.float32), f"{name} bias": (bias - mean @ matrix).astype(np.float32)}


def loss(chances: Floats, targets: Ints, copies: Floats | int = 1) -> float:
    return float(-(copies * np.log(chances[np.arange(len(targets)), targets])).sum(dtype=np.float64))


def fit_linear(vectors: Floats, targets: Ints, classes: int, checking: Bools, progress: Progress) -> Weights:
    """The penalty is chosen on the rows marked `checking`. Then all rows are fitted."""
    inputs, mean, scale = _standardised(vectors)
    # Equal examples, such as a word's uses with a static model, share a key.
    mixer = np.random.default_rng(0).normal(size=inputs.shape[1] + 1)
    keys = np.einsum("ij,j->i", inputs, mixer[1:]) + mixer[0] * targets
    turn, strengths = _basis(inputs[~checking], targets[~checking], classes)
    for block in blocks(len(inputs), 10_000):
        inputs[block] = inputs[block] @ turn
    best, freedom, least = np.zeros((inputs.shape[1] + 1, classes)), USUAL_FREEDOM, np.inf
    sharpness = _USUAL_SHARPNESS
    if checking.sum() >= _FEWEST_TO_CHOOSE:
        rows = np.flatnonzero(~checking)
        if len(rows) > _MOST_TO_CHOOSE:
            rows = np.random.default_rng(0).permutation(rows)[:_MOST_TO_CHOOSE]
        fitting, held = _merged(inputs[rows], targets[rows], keys[rows]), inputs[checking]
        for step, tried in enumerate(_FREEDOMS):
            found = _minimise(*fitting, strengths, tried, best, 1e-3, progress)
            scores = held @ found[:-1] + found[-1]
            held_loss, sharpest = min(
                (loss(softmax(each * scores), targets[checking]), each) for each in _SHARPNESSES
            )
            progress.report((step + 1) / (len(_FREEDOMS) + 1))
            if held_loss >= least:
                break
            best, freedom, least, sharpness = found, tried, held_loss, sharpest
    best = sharpness * _minimise(*_merged(inputs, targets, keys), strengths, freedom, best, 1e-5, progress)
    return _for_raw_vectors("output", turn @ best[:-1], best[-1], mean, scale)


def _merged(inputs: Floats, targets: Ints, keys: Floats) -> tuple[Floats, Ints, Floats]:
    """One example for each key, with its number of copies, if that saves enough to be worth the memory."""
    _, firsts, copies = np.unique(keys, return_index=True, return_counts=True)
    if 2 * len(firsts) > len(keys):
        return inputs, targets, np.ones(len(keys), np.float32)
    return inputs[firsts], targets[firsts], copies.astype(np.float32)


def _basis(inputs: Floats, targets: Ints, classes: int) -> tuple[Floats, Floats]:
    """New axes, and the summed squares along each.

    Directions in which a class's own examples vary a lot are shrunk, so that the penalty falls harder on
    them. The result is then turned to its principal axes, where each weight's curvature is known roughly.
    """
    sizes = np.bincount(targets, minlength=classes)
    sums = np.array([inputs[targets == each].sum(axis=0, dtype=np.float64) for each in range(classes)])
    total = (inputs.T @ inputs).astype(np.float64)
    within, axes = np.linalg.eigh(total - sums.T @ (sums / np.maximum(sizes, 1)[:, None]))
    shrink = axes * (np.abs(within) + 3 * np.abs(within).mean() + 1e-3) ** -0.5
    strengths, axes = np.linalg.eigh(shrink.T @ total @ shrink)
    size = max(strengths.sum() / len(inputs), 1e-12)
    return (shrink @ axes / size**0.5).astype(np.float32), strengths / size


def _minimise(
    inputs: Floats,
    targets: Ints,
    copies: Floats,
    strengths: Floats,
    freedom: float,
    start: Floats,
    tolerance: float,
    progress: Progress,
) -> Floats:
    """Summed cross-entropy with a margin, plus |weights|² / (2 × freedom), by L-BFGS.

    The last row is the bias.
    """
    from scipy.optimize import minimize

    penalties = np.append(np.full(len(strengths), 1 / freedom), 0)[:, None]
    steps = (
        np.append(np.maximum(strengths, 0), copies.sum())[:, None] * 0.2 / start.shape[1] + penalties
    ) ** -0.5

    def cost(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(start.shape) * steps
        total = float((penalties * weights**2).sum() / 2)
        slope = penalties * weights
        quick = weights.astype(np.float32)
        # A column for each example, since NumPy is slow at reducing short rows.
        for block in blocks(len(inputs), 4096):
            errors = quick[:-1].T @ inputs[block].T
            errors += quick[-1][:, None]
            right = targets[block], np.arange(errors.shape[1])
            errors[right] -= MARGIN
            total += loss(softmax(errors.T), targets[block], copies[block])
            errors[right] -= 1
            errors *= copies[block]
            slope[:-1] += (errors @ inputs[block]).T
            slope[-1] += errors.sum(axis=1)
            progress.check()
        return total, (slope * steps).ravel()

    options = {"maxiter": 300, "ftol": tolerance, "maxcor": 6}
    return (
        minimize(cost, (start / steps).ravel(), jac=True, method="L-BFGS-B", options=options).x.reshape(
            start.shape
        )
        * steps
    )


def fit_feed_forward(
    vectors: Floats, targets: Ints, classes: int, checking: Bools, seed: int, progress: Progress
) -> Weights:
    """One hidden layer. It keeps the epoch with the least loss on the rows marked `checking`."""
    from sklearn.neural_network import MLPClassifier

    inputs, mean, scale = _standardised(vectors)
    gain = inputs.shape[1] ** 0.5
    fitting, answers = inputs[~checking] * gain, targets[~checking]
    batch = int(np.clip(len(answers) // 16, 1, 128))
    network = MLPClassifier(
        (_HIDDEN,), alpha=0.03, batch_size=batch, random_state=np.random.RandomState(seed)
    )
    judged = checking if checking.sum() >= _FEWEST_TO_CHOOSE else ~checking
    best: Weights = {}
    least, waited, epochs = np.inf, 0, 40
    for epoch in range(epochs):
        network.partial_fit(fitting, answers, classes=np.arange(classes))
        (hidden, output), (hidden_bias, bias) = network.coefs_, network.intercepts_
        if classes == 2:  # scikit-learn then has one output, the second class's log odds
            output, bias = np.hstack([0 * output, output]), np.hstack([0 * bias, bias])
        weights = _for_raw_vectors("hidden", hidden, hidden_bias, mean, scale * gain)
        weights |= {"output": output.astype(np.float32), "output bias": bias.astype(np.float32)}
        held_loss, waited = loss(probabilities(weights, vectors[judged]), targets[judged]), waited + 1
        if held_loss < least:
            best, least, waited = weights, held_loss, 0
        progress.report((epoch + 1) / epochs)
        if waited >= _PATIENCE:
            break
    return best
