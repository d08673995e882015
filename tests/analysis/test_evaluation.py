import numpy as np
import pytest
from gensim.models import KeyedVectors

import embedding_explorer as ee
from embedding_explorer.analysis.test_sets import Questions
from tests.helpers import DATA


@pytest.fixture(scope="module")
def some_questions(glove, tmp_path_factory):
    lines = (DATA / "eval/questions-words.txt").read_text().splitlines()
    path = tmp_path_factory.mktemp("eval") / "questions.txt"
    path.write_text("\n".join(line for at, line in enumerate(lines) if at % 7 == 0 or line.startswith(":")))
    return path


def test_analogies_match_gensim_section_by_section(glove, gensim_glove, some_questions):
    total, sections = gensim_glove.evaluate_word_analogies(some_questions, restrict_vocab=20_000)
    score = ee.evaluate(glove, ee.read_test_set(some_questions), 20_000)
    assert score.score == pytest.approx(total, abs=0.002)
    for ours, theirs in zip(score.sections, sections[:-1], strict=True):
        assert (ours.name, ours.scored) == (
            theirs["section"],
            len(theirs["correct"]) + len(theirs["incorrect"]),
        )
        assert ours.accuracy * ours.scored == pytest.approx(len(theirs["correct"]), abs=1)
    assert len(score.misses) == round(score.scored * (1 - score.score)) and 0 < score.coverage < 1


def test_3cosmul_matches_gensim(glove, gensim_glove):
    test = ee.builtin_analogies()
    known = [item for item in test.items if all(word in glove.index for word in item)]
    right = [gensim_glove.most_similar_cosmul([b, c], [a], topn=1)[0][0] == d for a, b, c, d in known]
    assert ee.evaluate(glove, test).second_score == pytest.approx(np.mean(right), abs=0.002)


@pytest.mark.parametrize(
    "name", ["wordsim353.tsv", "simlex999.txt", "EN-RW-STANFORD.txt", "EN-MTurk-771.txt"]
)
def test_rated_pairs_match_gensim(glove, gensim_glove, name):
    pearson, spearman, unknown_percent = gensim_glove.evaluate_word_pairs(DATA / "eval" / name)
    score = ee.evaluate(glove, ee.read_test_set(DATA / "eval" / name))
    assert (score.score, score.second_score, score.coverage) == pytest.approx(
        (spearman[0], pearson[0], 1 - unknown_percent / 100), abs=0.002
    )


def test_case_variants_are_treated_as_gensim_treats_them(tmp_path):
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(12)] + [f"W{number}" for number in range(2)]
    matrix = random.normal(size=(14, 4)).astype(np.float32)
    reference = KeyedVectors(4)
    reference.add_vectors(words, matrix)
    (tmp_path / "q.txt").write_text(
        ": all\n" + "\n".join(" ".join(random.choice(words[:12], 4, replace=False)) for _ in range(400))
    )
    ours = ee.evaluate(ee.WordVectors(words, matrix), ee.read_test_set(tmp_path / "q.txt"))
    assert ours.score == pytest.approx(reference.evaluate_word_analogies(tmp_path / "q.txt")[0], abs=0.003)


def test_no_coverage_gives_no_score(topic_model):
    for text in ("zz yy xx ww", "zz yy 3"):
        score = ee.evaluate(topic_model.vectors, ee.parse_test_set(text, "mine"))
        assert (score.score, score.coverage, score.unknown_words[0]) == (None, 0, "zz")


@pytest.mark.parametrize(
    "text",
    [
        "cup mug 8.5\ncup sky 1",
        "Word 1,Word 2,Score\ncup,mug,8.5\n\ncup,sky,1\n",
        "# mine\ncup;mug;8,5\ncup;sky;1",
        "Title\na,b,score,remark\ncup,mug,8.5E+00,sure\ncup,sky,1,unsure",
    ],
)
def test_pairs_as_people_write_them(text):
    test = ee.parse_test_set(text, "mine")
    assert (test.items, test.ratings) == ((("cup", "mug"), ("cup", "sky")), (8.5, 1))


def test_analogies_may_hold_numbers_and_a_bad_line_is_named():
    assert isinstance(ee.parse_test_set(": numbers\none two 1 2", "mine"), Questions)
    for text in ("a b c d\ne f g\n", "a,b,score\ncup,mug,n/a\ncup,sky,1\ncup,tea,5"):
        with pytest.raises(ee.UserError, match="mine, line 2"):
            ee.parse_test_set(text, "mine")
