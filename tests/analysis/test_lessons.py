import json

import numpy as np
import pytest

import embedding_explorer as ee
from embedding_explorer.analysis.lessons import context, stepping, toy
from embedding_explorer.core.places import resource
from tests.helpers import run_python


def test_a_plain_processor_sees_the_same_numbers():
    code = (
        "from embedding_explorer.analysis.lessons import toy; import json; "
        "print(json.dumps(toy.dense_model().vectors.analogy('man', 'king', 'woman', 2)))"
    )
    result = run_python(code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    own = toy.dense_model().vectors.analogy("man", "king", "woman", 2)
    assert own[0].word == "queen"
    assert dict(json.loads(result.stdout)) == pytest.approx(dict(own), abs=0.002)


@pytest.mark.parametrize("architecture", ["skip-gram", "cbow"])
def test_a_step_moves_only_its_inputs_and_down_the_gradient(architecture):
    history = stepping.history(architecture)
    for step in history.steps[:40]:
        given, target = (
            [history.words.index(step.sentence[at]) for at in step.given],
            history.words.index(step.sentence[step.target]),
        )
        slope = (np.eye(len(history.words))[target] - step.chances) @ step.outputs
        assert np.flatnonzero((step.moved != step.inputs).any(axis=1)).tolist() == sorted(given)
        np.testing.assert_allclose(
            (step.moved - step.inputs)[given], np.tile(0.2 * slope, (len(given), 1)), atol=1e-4
        )


def test_glove_learns_the_table():
    fit = toy.glove_fit(4, 10)
    np.testing.assert_allclose(fit.learnt[fit.counts > 1], fit.counts[fit.counts > 1], rtol=0.1)


def test_the_recording_is_what_the_models_give_and_parts_the_senses():
    for entry in ee.open_workspace(resource(context.MODELS_FILE)).models:
        layers = context.cosines(entry.model, context.SENTENCES)
        np.testing.assert_allclose(layers, context.recorded()[entry.name], atol=2e-3)
        assert layers[0].min() > 0.999 and layers[-1][:3, 3:].max() < min(
            layers[-1][:3, :3].min(), layers[-1][3:, 3:].min()
        )


def test_bias_follows_the_text():
    even, skewed = toy.job_leans(5), toy.job_leans(10)
    assert np.abs(even).max() < 0.05 and min(skewed[:2]) > 0.15 and max(skewed[2:]) < -0.15
