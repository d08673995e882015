import time

import polars as pl
from PySide6.QtCore import QRectF, QUrl

import embedding_explorer as ee
from embedding_explorer.gui.widgets.reader import Reader, tinted
from tests.helpers import TOPIC_OF, topic_table, topic_tags


def test_search_from_keywords_to_meaning_to_the_map(user, tmp_path):
    user.drop(topic_table(tmp_path / "topics.csv"))
    page = user.open_page("Search")
    user.type(page.query, "hamm")
    assert page.hits[0].matched == ("hammer",) and "keywords only" in page.status.text()
    assert "topic: tools" in page.results.toPlainText()
    user.click(user.window.train_panel.train_button)
    user.pick(page.mode, "Meaning")
    assert "encoded by" in page.status.text() and page.hits[0].related
    first = page.hits[0].passage
    page.results.anchorClicked.emit(QUrl(str(first)))
    user.settle()
    assert (
        first not in [hit.passage for hit in page.hits]
        and "More like this, from" in page.results.toPlainText()
    )
    user.click_tab(page.tabs.tabBar(), "Map")
    user.pick(page.map.colour, "topic")
    scene = page.map.canvas.scatter.scene
    assert {scene.colouring.categories[shade] for shade in scene.colouring.shades[scene.picked]} == {
        "tools"
    } and len(scene.picked) == 30
    user.answers.append(tmp_path / "vectors.parquet")
    user.click(page.menu_button)
    user.menu_item("Export")
    assert pl.read_parquet(tmp_path / "vectors.parquet")["id"][599] == "r599"
    user.type(page.query, "zzz")
    assert "No word of the query" in page.problem.plain and not page.hits


def test_users_text_stays_text(user, tmp_path):
    (tmp_path / "t.csv").write_text(
        "title,text\n<i>t</i>,a <b>bold</b> &amp; <img src=x> claim\nu,other words here"
    )
    user.drop(tmp_path / "t.csv")
    page = user.open_page("Search")
    user.type(page.query, "claim")
    assert (
        "a <b>bold</b> &amp; <img src=x> claim" in page.results.toPlainText()
        and "<i>t</i>" in page.results.toPlainText()
    )


def test_a_stopped_encoding_is_saved_and_finished_by_classify(user, tmp_path, elmo, monkeypatch):
    user.drop(topic_table(tmp_path / "topics.csv"))
    user.session.add_model(ee.Entry("ELMo", elmo))
    encoder = ee.encoder_of(elmo)
    real, sizes = encoder.encode_texts, []

    def slow(texts, progress):
        while sizes and not user.answers:
            progress.check()
            time.sleep(0.005)
        sizes.append(len(texts))
        return real(texts, progress)

    monkeypatch.setattr(encoder, "encode_texts", slow)
    user.window.show_page("Search")
    page = user.window.search_page
    user.wait(lambda: user.session.entry.encodings)
    user.click(page.encode_button)
    assert page.encode_button.text() == "Resume" and "256 of 600" in page.status.text()
    user.session.jobs.shut_down(30)
    user.command("Save workspace", tmp_path / "w.eex")
    assert len(ee.open_model(tmp_path / "w.eex").encodings[0].matrix) == 256
    user.answers.append("go on")
    user.click(user.open_page("Classify", "Classify texts").train_button)
    assert "encoded by" in user.open_page("Search").status.text() and sum(sizes) == 600


def test_classify_inspect_label_and_reopen(labelled, tmp_path):
    user = labelled
    page = user.open_page("Classify", "Classify texts")
    assert page.column.key == "topic" and page.head.findText("Fine-tuned") < 0
    user.click(page.train_button)
    assert [row.name for row in page.scores.rows] == [
        "Linear",
        "TF-IDF",
        "One-hot bag of words",
        "Always the commonest label",
    ] and "test documents included" in page.facts.text()
    cell = page.matrix.figure._grid(QRectF(page.matrix.rect()))
    user.click(page.matrix, cell.translated(cell.width(), cell.height()).center().toPoint())
    texts = page.texts.toPlainText().splitlines()[1:]
    assert len(texts) == 30 and {TOPIC_OF[text.split()[1]] for text in texts} == {"food"}
    user.click_tab(page.tabs.tabBar(), "Try it")
    user.type(page.sentence, "the rome")
    assert (
        page.answer.toPlainText().startswith("places") and "Driven most by: rome" in page.answer.toPlainText()
    )
    user.answers += [topic_table(tmp_path / "new.csv", 8, seed=2), tmp_path / "out.csv"]
    user.click(page.label_button)
    out = pl.read_csv(tmp_path / "out.csv")
    assert out["predicted label"].to_list() == out["topic"].to_list()
    user.click(page.remove_button)
    assert not user.session.entry.classifiers
    user.command("Undo the last removal")
    user.command("Save workspace", tmp_path / "w.eex")
    page = user.open_window().classify_page.pages["texts"]
    user.drop(tmp_path / "w.eex")
    assert page.isVisible() and page.answer.toPlainText().startswith("places")


def test_tagging_shows_entities_and_the_probe(user, tmp_path, elmo):
    user.session.add_model(ee.Entry("ELMo", elmo))
    page = user.open_page("Classify", "Tag words")
    user.click(page.train_button)
    assert "Choose a CoNLL" in page.problem.plain
    user.answers.append(topic_tags(tmp_path / "t.conll"))
    user.pick(page.source, "Choose a file…")
    user.click(page.train_button)
    assert (
        page.scores.rows[0].f1.value > 0.95
        and len(page.layers.figure.values) == len(page.mix.figure.values) == 3
    )
    user.click_tab(page.tabs.tabBar(), "Try it")
    user.type(page.sentence, "the bread")
    assert page.answer.toPlainText() == "the breadfood"


def test_long_results_arrive_in_parts_and_never_after_their_replacement(qtbot):
    qtbot.addWidget(reader := Reader("Results"))
    lines = [f"<b>line {number}" for number in range(2000)]
    reader.show_paragraphs(tinted(line, 1) for line in lines)
    assert 20 < reader.document().blockCount() < len(lines)
    qtbot.waitUntil(lambda: reader.toPlainText().splitlines() == lines)
    reader.show_paragraphs(tinted(line, 1) for line in lines)
    reader.show_paragraphs(["new"])
    qtbot.wait(20)
    assert reader.toPlainText() == "new"
