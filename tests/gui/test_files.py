import dataclasses
import gzip
import hashlib
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

import embedding_explorer as ee
from embedding_explorer.gui import opener
from embedding_explorer.workspace import autosave
from tests.helpers import clustered_vectors, topic_table, topic_tags
from tests.workspace.test_workspace import VERSION_1


def test_preparing_a_table_with_a_live_preview(user, tmp_path):
    (tmp_path / "rows.csv").write_text(
        "year,title,body\n1899,Old <b>News</b>,The cat sat on 12 mats\n1950,New News,The dog ran far away"
    )
    user.drop(tmp_path / "rows.csv")
    user.click(user.window.corpus_panel.prepare_button)
    dialog, form = user.dialog, user.dialog.form
    assert (
        "the · cat · sat · on · 12 · mats" in dialog.preview.toPlainText()
        and "little text" in dialog.check.toPlainText()
    )

    form.columns.item(1).setCheckState(Qt.CheckState.Checked)
    user.click(form.switches.inputs["keep_case"], QPoint(8, 8))
    user.pick(form.switches.inputs["numbers"], "Leave out")
    assert (
        "Old <b>News</b>" in dialog.preview.toPlainText()
        and "The · cat · sat · on · mats" in dialog.preview.toPlainText()
    )
    user.type(form.pattern, "(")
    assert "not valid" in dialog.problem.plain and not dialog.apply_button.isEnabled()
    user.type(form.pattern, "")
    form.add_filter(ee.RowFilter("year", ">=", ""))
    user.type(form.filters[0].value, "1900")
    user.click(dialog.apply_button)
    (corpus,) = user.session.corpora
    assert corpus.document_count == 1 and corpus.count("News") == 1


def test_phrases_can_be_vetoed_and_added(user):
    user.command("Paste text…")
    user.dialog.text.setPlainText(
        "\n".join(f"in new york w{n} and hong kong by the bank of england" for n in range(9))
    )
    user.click(user.dialog.ok_button)
    user.click(user.window.corpus_panel.phrases_button)
    dialog = user.dialog
    assert sorted(dialog.list.item(at).text().split("  ")[0] for at in range(dialog.list.count())) == [
        "hong kong",
        "new york",
    ]
    dialog.list.findItems("hong", Qt.MatchFlag.MatchStartsWith)[0].setCheckState(Qt.CheckState.Unchecked)
    user.type(dialog.added, "Bank of England", enter=True)
    user.click(dialog.apply_button)
    assert {word for word in user.session.corpus.words if "_" in word} == {"new_york", "bank_of_england"}


def test_bad_files_get_a_message_and_nothing_is_lost(trained, tmp_path):
    for name, content, message in (
        ("empty.txt", b"", "empty"),
        ("m.bin", b"\x80\x04", "pickle"),
        ("w.eex", b"PK junk", "damaged"),
    ):
        (tmp_path / name).write_bytes(content)
        trained.drop(tmp_path / name)
        assert message in trained.banner and len(trained.session.entries) == len(trained.session.corpora) == 1


def test_a_folder_opens_despite_an_unreadable_file(user, text_file):
    (text_file.parent / "photo.jpg").write_bytes(b"\xff\xd8")
    user.drop(text_file.parent)
    assert user.session.corpus.document_count == 1 and "photo.jpg is an image" in user.banner


def test_a_huge_vector_file_offers_its_first_words(user, tmp_path, monkeypatch):
    monkeypatch.setattr(opener, "_HUGE_WORDS", 100)
    ee.write_vectors(clustered_vectors(400), tmp_path / "big.vec")
    user.answers.append("Load the first 100")
    user.drop(tmp_path / "big.vec")
    assert len(user.session.vectors) == 100 and "about 400 words" in user.questions[0]


def test_downloads_open_from_the_welcome_page_and_the_dialog(user, server, text_file, monkeypatch):
    for key, data in (
        ("text8", text_file.read_bytes()),
        ("glove-wiki-gigaword-50", b"2 2\na 1.5 0.5\nb 0.5 1.5\n"),
    ):
        packed = server.files[f"/{key}.gz"] = gzip.compress(data)
        local = {"url": f"{server.url}/{key}.gz", "checksum": f"md5:{hashlib.md5(packed).hexdigest()}"}
        monkeypatch.setitem(ee.DOWNLOADS, key, dataclasses.replace(ee.DOWNLOADS[key], **local))
    user.click(user.window.welcome.download_buttons["text8"])
    assert len(user.session.corpus.tokens) == 4803

    user.command("Get data…")
    assert user.dialog.table.rows[0][-1] == "Downloaded" and user.dialog.table.rows[1][2:4] == (
        "69 MB",
        "PDDL",
    )
    user.click_cell(user.dialog.table, 1)
    kept = server.files.pop("/glove-wiki-gigaword-50.gz")
    user.click(user.dialog.get_button)
    assert "would not send" in user.dialog.problem.plain
    server.files["/glove-wiki-gigaword-50.gz"] = kept
    user.click(user.dialog.get_button)
    assert user.session.vectors.words == ("a", "b")


def test_a_workspace_reopens_as_it_was_left(trained, tmp_path, text_file):
    user, old = trained, trained.window
    user.session.set_list("pets", ["cat", "dog"])
    user.pick(old.map_page.method, "PCA")
    user.pick(old.map_page.colour, "Word lists")
    old.map_page.pin(["rome"])
    old.analogy_panel.ask(("cat", "bread", "dog"))
    user.type(old.finder, "saw", enter=True)
    old.map_page.canvas.box.scaleBy((0.5, 0.5))
    assert old.isWindowModified()
    user.command("Save workspace", tmp_path / "mine")
    assert not old.isWindowModified()

    text_file.unlink()
    new = user.open_window()
    user.drop(tmp_path / "mine.eex")
    np.testing.assert_array_equal(new.map_page.canvas.scatter.scene.xy, old.map_page.canvas.scatter.scene.xy)
    assert new.map_page.canvas.view == pytest.approx(old.map_page.canvas.view, abs=0.01)
    assert new.map_page.canvas.scatter.scene.colouring.categories == ("pets",) and new.map_page.pinned == [
        "rome"
    ]
    assert (
        new.word_panel.neighbours.rows == old.word_panel.neighbours.rows
        and new.word_panel.word.text() == "saw"
    )
    assert new.analogy_panel.answers.rows == old.analogy_panel.answers.rows != []
    assert new.train_panel.settings() == old.train_panel.settings() and len(new.session.corpus.tokens) == 4803
    assert not new.isWindowModified() and opener.recent_paths()[0].name == "mine.eex"


def test_a_new_workspace_waits_for_a_save_and_does_not_inherit_its_name(trained, tmp_path):
    trained.answers.append(tmp_path / "a.eex")
    trained.window.keeper.save()
    trained.window.keeper.new()
    trained.wait(lambda: not trained.session.entries)
    assert trained.window.keeper.path is None and len(ee.open_workspace(tmp_path / "a.eex").models) == 1


def test_reopening_the_open_file_keeps_what_was_just_saved_to_it(trained, tmp_path, monkeypatch):
    trained.command("Save workspace", tmp_path / "a.eex")
    trained.session.set_list("late", ["cat"])
    monkeypatch.chdir(tmp_path)
    trained.answers.append("Save")
    trained.window.opener.open([Path("a.eex")])
    trained.settle()
    assert trained.session.word_lists == {"late": ("cat",)} and not trained.session.unsaved


def test_a_version_1_workspace_opens_in_the_window(user):
    user.drop(VERSION_1)
    assert (
        user.window.models_panel.list.count() == 6
        and user.window.map_page.pinned == ["rome"]
        and not user.banner
    )
    user.pick(user.window.map_page.colour, "Typical of: topic")
    assert user.window.map_page.canvas.scatter.scene.colouring.categories == (
        "animals",
        "food",
        "places",
        "tools",
    )


def test_a_copy_without_text_leaves_the_work_unsaved(trained, tmp_path):
    trained.command("Save a copy without the text…", tmp_path / "shared.eex")
    assert ee.open_workspace(tmp_path / "shared.eex").all_corpora() == [] and trained.session.unsaved


def test_closing_asks_about_unsaved_work(trained, tmp_path):
    user, window = trained, trained.window
    user.answers += [None]
    assert not window.close()
    user.answers += ["Save", tmp_path / "absent" / "w.eex"]
    window.close()
    user.settle()
    assert window.isVisible() and "does not exist" in user.banner
    user.answers += ["Save", tmp_path / "w.eex"]
    window.close()
    user.wait(lambda: not window.isVisible())
    assert len(ee.open_workspace(tmp_path / "w.eex").models) == 1


def test_a_finished_model_is_offered_after_a_crash_but_not_after_a_clean_exit(
    trained, text_file, monkeypatch
):
    user, lost = trained, trained.session.vectors
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    window = user.open_window()
    user.drop(text_file)
    assert "1 model" in window.autosaver.recovery_banner.text.text()
    user.click(window.autosaver.recovery_banner.buttons[0])
    np.testing.assert_array_equal(user.session.vectors.matrix, lost.matrix)
    assert user.session.entry.corpus is user.session.corpus
    user.answers.append("Don't save")
    assert window.close() and autosave.abandoned() == []


def test_results_and_typed_lists_survive_a_crash_but_the_text_is_never_autosaved(
    labelled, tmp_path, monkeypatch
):
    user = labelled
    user.click(user.open_page("Classify", "Classify texts").train_button)
    user.window.classify_page.pages["words"].source.choose(topic_tags(tmp_path / "tags.conll", 40))
    user.click(user.open_page("Classify", "Tag words").train_button)
    user.click(user.open_page("Compare", "What changed").compare_button)
    user.command("Check stability…", 2)
    user.type(user.open_page("Bias", "Association test").boxes[0], "cat dog")
    user.session.set_list("pets", ["cat", "dog"])
    user.settle()
    before = user.session.workspace({})

    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    parts = [ee.open_workspace(file) for file in autosave.abandoned()]
    (kept,) = (entry for part in parts for entry in part.models)
    assert not any(part.all_corpora() for part in parts) and not any(kept.classifiers[0].report.texts)
    assert {word for words in kept.taggers[0].report.examples.words for word in words} == {"…"}

    window = user.open_window()
    user.click(window.autosaver.recovery_banner.buttons[0])
    entry, old = user.session.entry, before.entry()
    assert entry.classifiers[0].predict(["bread and honey"]) == old.classifiers[0].predict(
        ["bread and honey"]
    )
    assert entry.taggers[0].tag("rome the") == old.taggers[0].tag("rome the")
    np.testing.assert_array_equal(entry.ensemble.matrices, old.ensemble.matrices)
    assert user.session.comparison.changes(3) == before.comparison.changes(3)
    assert user.session.word_lists == {"pets": ("cat", "dog")}
    assert window.bias_page.pages["association"].test.x == ("cat", "dog")
    assert "autosave" in user.open_page("Classify", "Classify texts").texts.toPlainText()
    user.command("Save workspace", tmp_path / "kept.eex")
    assert autosave.abandoned() == []


def test_a_removed_model_is_not_offered_after_a_crash(trained, monkeypatch):
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    assert autosave.count_models(autosave.abandoned()) == 1
    trained.command("Remove")
    assert autosave.count_models(autosave.abandoned()) == 0


def test_recovery_reopens_the_workspace_and_the_text_that_were_open(
    labelled, text_file, tmp_path, monkeypatch
):
    user = labelled
    user.command("Save workspace", tmp_path / "mine.eex")
    user.click(user.open_page("Classify", "Classify texts").train_button)
    user.drop(text_file)
    user.click(user.window.train_panel.train_button)
    before = [
        (entry.name, len(entry.classifiers), entry.corpus.fingerprint) for entry in user.session.entries
    ]
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    window = user.open_window()
    user.click(window.autosaver.recovery_banner.buttons[0])
    assert [
        (entry.name, len(entry.classifiers), entry.corpus.fingerprint) for entry in user.session.entries
    ] == before
    assert len(before) == 2 and window.keeper.path == tmp_path / "mine.eex" and user.session.unsaved


@pytest.fixture
def vector_file(topic_model, tmp_path):
    ee.write_vectors(topic_model.vectors, tmp_path / "topics.vec")
    return tmp_path / "topics.vec"


def classify_with(user, vector_file, head):
    user.drop(vector_file)
    page = user.open_page("Classify", "Classify texts")
    user.pick(page.head, head)
    user.click(page.train_button)


def heads_in(user):
    return [[each.head for each in entry.classifiers] for entry in user.session.entries]


def test_recovery_keeps_the_results_of_two_models_from_one_file(user, vector_file, tmp_path, monkeypatch):
    user.drop(topic_table(tmp_path / "topics.csv"))
    for head in ("Linear", "Feed-forward"):
        classify_with(user, vector_file, head)
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    user.click(user.open_window().autosaver.recovery_banner.buttons[0])
    assert heads_in(user) == [["linear"], ["feed-forward"]]


def test_recovery_keeps_what_was_done_while_it_was_on_offer(user, vector_file, tmp_path, monkeypatch):
    user.drop(table := topic_table(tmp_path / "topics.csv"))
    classify_with(user, vector_file, "Linear")
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    window = user.open_window()
    user.drop(table)
    classify_with(user, vector_file, "Feed-forward")
    user.click(window.autosaver.recovery_banner.buttons[0])
    assert heads_in(user) == [["feed-forward"], ["linear"]]


def test_recovery_tells_a_saved_model_from_its_files_later_contents(user, vector_file, tmp_path, monkeypatch):
    user.drop(topic_table(tmp_path / "topics.csv"))
    user.drop(vector_file)
    first = user.session.vectors
    user.command("Save workspace", tmp_path / "mine.eex")
    ee.write_vectors(ee.WordVectors(first.words, -first.matrix), vector_file)
    classify_with(user, vector_file, "Linear")
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    user.click(user.open_window().autosaver.recovery_banner.buttons[0])
    assert heads_in(user) == [[], ["linear"]]
    np.testing.assert_array_equal(user.session.entries[0].model.vectors.matrix, first.matrix)


def test_recovery_keeps_lists_when_a_later_model_is_current(trained, monkeypatch):
    user = trained
    user.click(user.window.train_panel.train_button)
    user.session.set_list("pets", ["cat", "dog"])
    user.settle()
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    user.click(user.open_window().autosaver.recovery_banner.buttons[0])
    assert (user.banner, user.session.word_lists) == ("", {"pets": ("cat", "dog")})


def test_recovery_reopens_the_workspace_though_the_view_never_changed(labelled, tmp_path, monkeypatch):
    user, page = labelled, labelled.open_page("Classify", "Classify texts")
    user.command("Save workspace", tmp_path / "mine.eex")
    user.click(page.train_button)
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    user.click(user.open_window().autosaver.recovery_banner.buttons[0])
    assert user.window.keeper.path == tmp_path / "mine.eex" and user.session.entry.corpus
    assert heads_in(user) == [["linear"]]


@pytest.mark.parametrize("waits", [True, False], ids=["after the save", "during it"])
def test_a_model_brought_back_that_its_file_has_lost_is_autosaved(trained, tmp_path, monkeypatch, waits):
    user, vectors = trained, trained.session.vectors
    user.command("Save workspace", tmp_path / "mine.eex")
    user.drop(tmp_path / "mine.eex")
    for command in ("Remove", "Save workspace", "Undo the last removal"):
        user.window.commands[command].trigger()
        if waits:
            user.settle()
    user.settle()
    monkeypatch.setattr(autosave, "_is_running", lambda folder: False)
    user.click(user.open_window().autosaver.recovery_banner.buttons[0])
    assert user.session.entries and user.session.vectors.equals(vectors)
