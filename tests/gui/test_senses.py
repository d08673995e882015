from PySide6.QtCore import Qt

import embedding_explorer as ee
from embedding_explorer.contextual import extra, hub
from tests.helpers import BERT, TOPIC_OF, pretrained, two_sense_table


def test_without_pytorch_the_app_works_and_says_how_to_add_it(trained, monkeypatch):
    monkeypatch.setattr(extra, "is_installed", lambda: False)
    window = trained.window
    trained.click_tab(window.tabs, "Senses")
    assert (
        window.senses_page.notice.isVisible()
        and window.senses_page.notice.command.toPlainText() == extra.install_command()
    )
    trained.pick(window.train_panel.algorithm, "BERT")
    assert window.train_panel.notice.isVisible() and not window.train_panel.train_button.isEnabled()


def test_elmo_is_trained_in_the_window_and_parts_a_words_senses(trained, tmp_path, qtbot):
    user, window, view = trained, trained.window, trained.window.senses_page.word_senses
    user.click_tab(window.tabs, "Senses")
    assert window.senses_page.open_button.isVisible()
    window.train_panel.forms["elmo"].set_values({"dim": 32, "epochs": 8})
    user.pick(window.train_panel.algorithm, "ELMo")
    assert "words a second" in window.train_panel.estimate.text()
    user.click(window.train_panel.train_button)
    assert (
        "Held-out perplexity" in window.models_panel.details.text()
        and len(window.train_panel.curve.figure.parts) == 2
    )
    assert "does not occur" in view.problem.plain

    user.drop(two_sense_table(tmp_path, 40))
    user.type(view.word, "mouse", enter=True)
    assert [row[1:] for row in view.table.rows] == [(20, 0.5)] * 2 and view.shares.figure.groups == (
        "1900s",
        "1990s",
    )
    view.canvas.grab()
    at = view.canvas.position_of(*view.canvas.scatter.scene.xy[0])
    sentence, _ = view.canvas.scatter.word_at(at)
    user.click(view.canvas.viewport(), at.toPoint())
    assert " mouse " in sentence and view.examples.rows[view.examples.currentIndex().row()][1] == sentence

    def gap_between_senses():
        xy = view.canvas.scatter.scene.xy
        return abs(xy[::2].mean(axis=0) - xy[1::2].mean(axis=0)).max()

    late = gap_between_senses()
    qtbot.keyClick(view.slider, Qt.Key.Key_Home)
    user.settle()
    assert view.layer_label.text() == "Layer 0: the input" and late > 0.5 and view.slider.value() == 0

    user.type(view.word, "cat", enter=True)
    assert "Skip-gram" in view.static.plain and TOPIC_OF[view.static.words[0]] == "animals"
    user.click_tab(window.senses_page.tabs.tabBar(), "Inside a sentence")
    user.type(window.senses_page.sentence.text, "the saw axe drill")
    assert TOPIC_OF[window.senses_page.sentence.guesses[0].rows[0][0]] == "tools"


def test_a_bert_folder_is_exported_dropped_and_looked_into(user, bert, tmp_path, monkeypatch):
    from PySide6.QtWidgets import QFileDialog

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *arguments: str(tmp_path))
    user.session.add_model(ee.Entry("Mine", bert))
    user.command("Export a folder for transformers…")
    user.drop(tmp_path / "Mine")
    assert user.session.model.network.reference == str(tmp_path / "Mine")
    page = user.window.senses_page
    user.click_tab(user.window.tabs, "Senses")
    user.click_tab(page.tabs.tabBar(), "Inside a sentence")
    user.type(page.sentence.text, "The cats dog ___ cow")
    assert page.sentence.inside.pieces == ("[CLS]", "the", "cat", "##s", "dog", "[MASK]", "cow", "[SEP]")
    user.pick(page.sentence.layer, "Layer 3")
    user.pick(page.sentence.head, "Head 1")
    assert (
        page.sentence.attention.figure.values == page.sentence.inside.attention[2, 0]
    ).all() and page.sentence.guesses[0].rows


def test_a_pretrained_encoder_shows_its_size_and_then_parts_the_typed_sentences(user, monkeypatch):
    model = pretrained(BERT)
    monkeypatch.setattr(hub, "download_size", lambda name: 440_000_000)
    monkeypatch.setattr("embedding_explorer.gui.opener.open_pretrained", lambda name, progress: model)
    user.command("Open a pretrained encoder…")
    user.click(user.dialog.open_button)
    assert user.dialog.open_button.text() == "Download 440 MB" and not user.session.entries
    user.window.map_page.method.set_key("pca")
    user.click(user.dialog.open_button)
    user.click_tab(user.window.tabs, "Senses")
    view = user.window.senses_page.word_senses
    assert sorted(sorted(sense.members.tolist()) for sense in view.senses.senses) == [
        list(range(6)),
        list(range(6, 12)),
    ]
