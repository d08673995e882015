import dataclasses

import pypdfium2
from PySide6.QtWidgets import QApplication

import embedding_explorer as ee


def test_the_concordance_offers_the_columns_of_new_metadata_for_the_same_text(labelled):
    page, corpus = labelled.open_page("Text", "Concordance"), labelled.session.corpus
    source = dataclasses.replace(corpus.source, metadata=corpus.metadata.rename({"topic": "theme"}))
    labelled.session.replace_corpus(corpus, dataclasses.replace(corpus, source=source))
    labelled.settle()
    assert "theme" in page.column.keys and "topic" not in page.column.keys


def test_a_word_opens_its_concordance_and_its_contexts(labelled):
    user, window = labelled, labelled.window
    user.type(window.finder, "dog", enter=True)
    user.click(window.word_panel.text_button)
    page, corpus = window.text_page.pages["uses"], user.session.corpus
    assert len(page.lines.uses) == corpus.count("dog") and page.lines.table.rows[0][1] == "dog"
    assert [group for group, *_ in page.numbers.rows] == ["1890s", "1990s"]
    user.pick(page.column, "year")
    user.type(page.value, "1990")
    user.pick(page.order, "By the words after")
    after = [row[2].split()[:1] for row in page.lines.table.rows]
    assert after == sorted(after) and min(page.lines.uses.documents) >= 300
    user.click_cell(page.lines.table, 0)
    assert corpus.source.text(page.lines.uses.documents[0]) in page.lines.passage.toPlainText()
    user.click(window.word_panel.why_button)
    why = window.text_page.pages["closeness"]
    assert (
        why.isVisible()
        and {row.word for row in why.tables[0].rows} & {"fox", "wolf", "pig"}
        and all(each.table.rows for each in why.lines)
    )


def test_error_bars_reach_every_view_and_a_pdf(labelled, tmp_path):
    user, window = labelled, labelled.window
    user.type(window.finder, "dog", enter=True)
    window.analogy_panel.ask(("dog", "fox", "rome"))
    user.answers.append(3)
    user.click(window.word_panel.stability_button)
    for table in (window.word_panel.neighbours, window.analogy_panel.answers):
        _, _, interval, share = table.rows[0]
        assert interval.low < interval.high and share == 1
    window.word_panel.neighbours.copy()
    assert (
        QApplication.clipboard()
        .text()
        .startswith("Word\tCosine\tResampled\tResampled, low\tResampled, high\tTop 10")
    )
    user.pick(window.map_page.colour, "Stability")
    assert "resampling" in window.map_page.canvas.scatter.scene.colouring.title
    axes = user.open_page("Axes")
    for name, text in {"x": "dog -> rome", "y": "milk -> axe", "words": "fox oslo"}.items():
        axes.boxes[name].setPlainText(text)
    user.settle()
    assert axes.plot.drawing.error_bars.shape == (2, 2, 2)
    page = user.open_page("Bias", "Direction")
    page.boxes["pairs"].setPlainText("dog -> rome")
    page.boxes["occupations"].setPlainText("fox oslo")
    user.settle()
    assert [word for word, _ in page.table.rows] == ["oslo", "fox"] and page.table.rows[0][1].low > 0
    user.command("Export the figure…")
    user.answers.append(tmp_path / "figure.pdf")
    user.click(user.dialog.save_button)
    assert (
        "95% intervals" in pypdfium2.PdfDocument(tmp_path / "figure.pdf")[0].get_textpage().get_text_range()
    )
    user.command("Copy methods paragraph")
    assert "3 runs on bootstrap samples" in QApplication.clipboard().text()
    user.command("Copy as Python")
    assert "check_stability(corpus, model, runs=3" in QApplication.clipboard().text()


def test_own_bias_test_and_debiasing(labelled, tmp_path):
    user = labelled
    page = user.open_page("Bias", "Association test")
    assert "no usable word" in page.problem.plain
    for box, words in zip(page.boxes, ("dog fox zzz", "rome oslo", "pig cow", "lima paris"), strict=True):
        box.setPlainText(words)
    user.settle()
    assert (
        page.result.effect_size > 1.5
        and "zzz" in page.cautions.text()
        and page.chooser.key == "Career and family, edited"
    )
    assert ee.published_tests()[5].x[0] == page._published["Career and family"].x[0] == "John"
    direction = user.window.bias_page.pages["direction"]
    direction.boxes["pairs"].setPlainText("dog -> rome")
    direction.boxes["occupations"].setPlainText("fox oslo")
    debias = user.open_page("Bias", "Debias")
    user.click(debias.make_button)
    assert user.session.entry.name.endswith("debiased") and len(user.session.entries) == 2
    assert debias.table.rows[0][1] > 0.1 > 1e-5 > debias.table.rows[0][2] and debias.chart.figure.names == (
        "Before",
        "After",
    )
    user.command("Save workspace", tmp_path / "w.eex")
    user.open_window()
    user.drop(tmp_path / "w.eex")
    assert user.open_page("Bias", "Association test").test.x == ("dog", "fox", "zzz")


def test_compare_slices_and_periods_and_keep_them(labelled, tmp_path):
    user = labelled
    page = user.open_page("Compare", "What changed")
    user.click(page.compare_button)
    assert {row[0] for row in page.table.rows[:2]} == {"cat", "saw"} and page.table.rows[0][2] == "●"
    user.type(page.word, "cat", enter=True)
    assert "dog" in [row[0] for row in page.neighbours[0].rows[:9]] and "axe" in [
        row[0] for row in page.neighbours[1].rows[:9]
    ]
    user.click_tab(page.tabs.tabBar(), "Maps")
    assert all(each.scatter.scene.marks[0].word == "cat" for each in page.maps)
    middle = page.maps[0].rect().center()
    user.drag(page.maps[0].viewport(), [middle, middle * 1.2, middle * 1.4])
    assert not page.maps[1].follows_scene
    user.click_tab(page.tabs.tabBar(), "Lines")
    assert max(page.lines[0].uses.documents) < 300 <= min(page.lines[1].uses.documents)
    user.pick(page.sides.kind, "Two models")
    user.click(page.compare_button)
    assert "second model" in page.problem.plain
    trend = user.open_page("Compare", "Over time")
    user.click(trend.train_button)
    user.type(trend.word, "cat")
    user.type(trend.other, "dog")
    rows = trend.table.rows
    assert rows[0][1].low > rows[1][1].high
    user.command("Save workspace", tmp_path / "w.eex")
    user.command("Save a copy without the text…", tmp_path / "bare.eex")
    assert (
        ee.open_workspace(tmp_path / "bare.eex").comparison is None
        and "compare" not in ee.open_workspace(tmp_path / "bare.eex").view
    )
    user.open_window()
    user.drop(tmp_path / "w.eex")
    assert user.window.compare_page.pages["over_time"].table.rows == rows
    assert user.open_page("Compare", "What changed").lines[1].table.rows
