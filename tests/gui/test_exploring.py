import csv

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import embedding_explorer as ee
from tests.helpers import TOPIC_OF


def test_finding_clicking_and_going_back(trained, qtbot):
    user, panel, vectors = trained, trained.window.word_panel, trained.session.vectors
    qtbot.keyClick(user.window, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    assert user.window.finder.hasFocus()
    user.type(user.window.finder, "Ca")
    assert sorted(user.window.finder.completions) == ["cairo", "cake", "cat"]
    user.type(user.window.finder, "Cat", enter=True)
    nearest, cosine = vectors.neighbours("cat")[0]
    assert panel.word.text() == "cat" and panel.neighbours.rows[0] == (
        nearest,
        cosine,
        user.session.corpus.count(nearest),
    )
    user.click_cell(panel.neighbours, 0)
    assert panel.word.text() == nearest
    user.click(panel.back_button)
    assert panel.word.text() == "cat"
    user.click(panel.forward_button)
    assert panel.word.text() == nearest and not panel.forward_button.isEnabled()


def test_an_unknown_word_is_explained_and_can_be_corrected(trained):
    panel = trained.window.word_panel
    trained.type(trained.window.finder, "aardvark", enter=True)
    assert "too rare" in panel.problem.plain and not panel.neighbours.rows
    trained.type(trained.window.finder, "hrose", enter=True)
    panel.problem.linkActivated.emit("0")
    trained.settle()
    assert panel.word.text() == "horse" and not panel.problem.isVisible()


def test_contexts_similarity_and_copying(trained, qtbot, tmp_path):
    user, panel, vectors = trained, trained.window.word_panel, trained.session.vectors
    user.session.select("cat")
    user.click_tab(panel.tabs.tabBar(), "Contexts")
    assert TOPIC_OF[panel.contexts.rows[0][0]] == "animals"
    user.pick(panel.context_kind, "Counted in the text")
    assert panel.contexts.rows == ee.cooccurrence_row(user.session.model, user.session.corpus, "cat")
    user.answers.append(tmp_path / "row")
    panel.contexts.save()
    user.settle()
    assert (
        next(csv.reader((tmp_path / "row.csv").read_text(encoding="utf-8-sig").splitlines()[1:]))[0]
        == panel.contexts.rows[0][0]
    )

    user.click_tab(panel.tabs.tabBar(), "Similarity")
    user.type(panel.other, "Dog")
    assert panel.cosine.text() == f"Cosine {vectors.similarity('cat', 'dog'):.3f}"
    user.click(panel.copy_button)
    word, *numbers = QApplication.clipboard().text().splitlines()[1].split("\t")
    assert word == "dog" and (np.array(numbers, np.float32) == vectors["dog"]).all()


def test_the_calculator_in_boxes_and_as_an_expression(trained):
    user, panel, vectors = trained, trained.window.analogy_panel, trained.session.vectors
    for box, word in zip(panel.boxes, ("cat", "bread", "dog"), strict=True):
        user.type(box, word)
    assert (
        panel.answers.rows[:3] == vectors.analogy("cat", "bread", "dog", 3)
        and TOPIC_OF[panel.answer.text()] == "food"
    )
    assert "bread" in panel.left_out.words and len(panel.arrows.figure.path.arrows) == 2
    user.pick(panel.method, "3CosMul")
    assert panel.answers.rows[:3] == vectors.analogy("cat", "bread", "dog", 3, "multiply")
    user.pick(panel.mode, "Expression")
    user.type(panel.expression, "2 * (saw - cat")
    assert "not closed" in panel.problem.plain and not panel.answers.rows
    user.type(panel.expression, "2 * saw + cat / 4")
    assert TOPIC_OF[panel.answer.text()] == "tools"


def test_hostile_words_stay_text(user, tmp_path, qtbot):
    words = ["<b>bold</b>", "=SUM(A1)", "<img/src=x>", "a&b", "\u0085"]
    ee.write_vectors(
        ee.WordVectors(words, np.random.default_rng(0).normal(size=(5, 3))), tmp_path / "odd.vec"
    )
    user.drop(tmp_path / "odd.vec")
    panel = user.window.word_panel
    user.type(user.window.finder, words[0], enter=True)
    assert (panel.word.text(), panel.word.textFormat()) == (words[0], Qt.TextFormat.PlainText)
    model = panel.neighbours.model()
    assert {model.index(row, 0).data() for row in range(4)} == {*words[1:4], "\\u0085"}
    qtbot.keyClick(panel.neighbours, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert "\n'=SUM(A1)\t" in QApplication.clipboard().text()
    user.type(user.window.finder, "<b>bold</b", enter=True)
    assert "<b>" not in panel.problem.text() and "&lt;b&gt;bold" in panel.problem.text()


class TestAxesPage:
    @pytest.fixture
    def page(self, trained):
        trained.click_tab(trained.window.tabs, "Axes")
        return trained.window.axes_page

    def test_words_are_plotted_on_the_users_axes(self, trained, page):
        assert "known words" in page.problem.plain or "words that the model knows" in page.problem.plain
        for name, text in {
            "x": "cat -> saw\ndog -> axe",
            "y": "rome -> bread + milk",
            "words": "cow drill Rice unicorn",
        }.items():
            page.boxes[name].setPlainText(text)
        trained.settle()
        (_, cow, _), (_, drill, _), (_, _, rice) = page.table.rows
        assert cow < -0.3 and drill > 0.3 and rice > 0.3
        assert "unicorn" in page.problem.plain and "agree at cosine" in page.remark.text()
        page.canvas.grab()
        trained.click(page.canvas.viewport(), page.canvas.position_of(*page.plot.drawing.xy[1]).toPoint())
        assert trained.session.word == "drill"

        trained.click_tab(trained.window.tabs, "Map")
        trained.pick(trained.window.map_page.colour, "The x axis of the Axes page")
        shades, index = (
            trained.window.map_page.canvas.scatter.scene.colouring.shades,
            trained.session.vectors.index,
        )
        assert shades[index["cow"]] < 10 and shades[index["drill"]] > 50

    def test_a_relation_and_a_heat_map(self, trained, page):
        page.boxes["pairs"].setPlainText("cat -> saw\ndog -> axe\ncow -> file")
        trained.click_tab(page.mode, "Relation")
        assert len(page.canvas.scatter.scene.arrows) == 3
        trained.session.set_list("mixed", ["cat", "dog", "hammer", "cow"])
        trained.click_tab(page.mode, "Heat map")
        trained.pick(page.word_list, "List: mixed")
        assert "odd one out is “hammer”" in page.remark.text() and page.heat_map.isVisible()
        trained.click(page.export_button)
        assert trained.dialog.preview.image is not None


def test_the_quality_page_compares_models_and_lists_misses(trained, tmp_path):
    user, page = trained, trained.window.quality_page
    user.pick(user.window.train_panel.algorithm, "One-hot")
    user.click(user.window.train_panel.train_button)
    user.click_tab(user.window.tabs, "Quality")
    user.click(page.add_button)
    user.menu_item("Write your own")
    user.dialog.text.setPlainText("cat dog 9\ncat saw")
    user.click(user.dialog.ok_button)
    assert "line 2" in user.dialog.problem.plain
    user.dialog.text.setPlainText("cat dog 9\ncat saw 1\ncat unicorn 5")
    user.click(user.dialog.ok_button)
    assert [row[4:6] for row in page.table.rows] == [pytest.approx((1, 2 / 3)), pytest.approx((0, 2 / 3))]
    assert page.chart.figure.scores[0][1] == pytest.approx(1)

    (tmp_path / "analogies.txt").write_text(": wrong\ncat dog rome hammer\n")
    user.answers.append(tmp_path / "analogies.txt")
    user.click(page.add_button)
    user.menu_item("Open a file")
    user.click_cell(page.table, 0)
    user.pick(page.test, "analogies.txt")
    (miss,) = page.misses.rows
    assert miss[:4] == ("cat", "dog", "rome", "hammer") and TOPIC_OF[miss[4]] == "places"


def test_the_window_fits_a_small_screen_in_both_themes(trained):
    window = trained.window
    for theme, is_dark in (("Dark", True), ("Light", False)):
        trained.command(theme)
        for page in window.pages:
            trained.click_tab(window.tabs, page)
            assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 720
        trained.click_tab(window.tabs, "Map")
        assert (window.map_page.canvas.grab().toImage().pixelColor(2, 2).lightness() < 60) == is_dark
