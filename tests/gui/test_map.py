import itertools

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from embedding_explorer.gui.figures.scene import HIDDEN, MUTED


@pytest.fixture
def page(mapped):
    return mapped.window.map_page


def spot(page, word):
    scene = page.canvas.scatter.scene
    point = [scene.word(at) for at in range(len(scene.xy))].index(word)
    return page.canvas.position_of(*scene.xy[point])


def labels(page):
    page.canvas.grab()
    return page.canvas.scatter.labels


def scroll(page, at, notches):
    viewport = page.canvas.viewport()
    no_button, no_key, no_phase = (
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
    )
    QApplication.sendEvent(
        viewport,
        QWheelEvent(
            at,
            viewport.mapToGlobal(at),
            QPoint(),
            QPoint(0, 120 * notches),
            no_button,
            no_key,
            no_phase,
            False,
        ),
    )


def around_cluster(page, cluster):
    """The corners of a box around one cluster."""
    xy = page.canvas.scatter.scene.xy[cluster::8]
    low, high = (page.canvas.position_of(*corner).toPoint() for corner in (xy.min(axis=0), xy.max(axis=0)))
    left, right, top, bottom = low.x() - 3, high.x() + 3, high.y() - 3, low.y() + 3
    return [QPoint(left, top), QPoint(right, top), QPoint(right, bottom), QPoint(left, bottom)]


def test_dragging_moves_the_map_with_the_pointer_and_labels_stay(mapped, page):
    scroll(page, spot(page, "w3"), 2)
    before, shown = spot(page, "w3"), {label.word: label.box for label in labels(page)}
    mapped.drag(page.canvas.viewport(), [QPoint(300, 300), QPoint(310, 305), QPoint(323, 311)])
    assert (spot(page, "w3") - before - QPointF(23, 11)).manhattanLength() < 1
    inside = page.canvas.box.geometry().adjusted(60, 60, -60, -60)
    staying = {word for word, box in shown.items() if inside.contains(box)}
    assert len(staying) > 5 and staying <= {label.word for label in labels(page)}


def test_zoom_keeps_the_point_under_the_cursor_and_labels_fill_in_without_overlap(page):
    at, seen = QPointF(spot(page, "w3").toPoint()), []
    under_cursor = page.canvas.box.mapSceneToView(at).toTuple()
    assert any(not label.word for label in labels(page))  # the regions' names
    for _ in range(5):
        boxes = [label.box.adjusted(0.1, 0.1, -0.1, -0.1) for label in labels(page)]
        assert not any(a.intersects(b) for a, b in itertools.combinations(boxes, 2))
        seen.append(sum(label.word != "" and int(label.word[1:]) % 8 == 3 for label in labels(page)))
        scroll(page, at, 2)
        assert (page.canvas.position_of(*under_cursor) - at).manhattanLength() < 1
    assert max(seen) > 4 * seen[0]


def test_hover_and_click_pick_a_word_and_its_true_neighbours_are_marked(mapped, page, qtbot):
    target = next(label for label in labels(page) if label.word not in ("", mapped.session.word))
    qtbot.mouseMove(page.canvas.viewport(), target.box.center().toPoint())
    mapped.wait(lambda: page.canvas.viewport().cursor().shape() == Qt.CursorShape.PointingHandCursor)
    mapped.click(page.canvas.viewport(), target.box.center().toPoint())
    assert mapped.session.word == target.word
    marked = [mark.word for mark in page.canvas.scatter.scene.marks if mark.role == "neighbour"]
    assert marked == [word for word, _ in mapped.session.vectors.neighbours(target.word)]


def test_finding_flies_to_the_word_and_keys_move_the_view(mapped, page, qtbot):
    whole = page.canvas.view
    mapped.type(mapped.window.finder, "W1199", enter=True)
    assert (spot(page, "w1199") - page.canvas.box.geometry().center()).manhattanLength() < 3
    assert "w1199" in [label.word for label in labels(page)]
    assert page.canvas.view.top - page.canvas.view.bottom < whole.top - whole.bottom
    before = spot(page, "w1199").x()
    qtbot.keyClick(page.canvas, Qt.Key.Key_Right)
    assert spot(page, "w1199").x() < before - 30
    qtbot.keyClick(page.canvas, Qt.Key.Key_Home)
    mapped.settle()
    assert page.canvas.view == pytest.approx(whole, abs=0.02)


@pytest.mark.parametrize("tool", ["lasso", "box", "shift"])
def test_a_cluster_can_be_selected(mapped, page, tool):
    corners = around_cluster(page, 2)
    if tool != "shift":
        mapped.click(page.tools[tool])
    modifier = Qt.KeyboardModifier.ShiftModifier if tool == "shift" else Qt.KeyboardModifier.NoModifier
    mapped.drag(page.canvas.viewport(), corners[:3] if tool == "box" else corners, modifier)
    assert set(page.picked_bar.words) == {f"w{number}" for number in range(2, 1200, 8)}


def test_a_selection_becomes_a_list_a_colouring_a_filter_and_a_map_of_its_own(mapped, page):
    mapped.drag(page.canvas.viewport(), around_cluster(page, 2), Qt.KeyboardModifier.ShiftModifier)
    mapped.answers.append("twos")
    mapped.click(page.picked_bar.save_button)
    mapped.pick(page.colour, "Word lists")
    colouring = page.canvas.scatter.scene.colouring
    assert colouring.categories == ("twos",) and np.flatnonzero(colouring.shades != MUTED).tolist() == list(
        range(2, 1200, 8)
    )

    mapped.click(page.filter_button)
    mapped.pick(page.filters.word_list, "twos")
    mapped.type(page.filters.pattern, "w?2")
    assert np.flatnonzero(page.canvas.scatter.scene.colouring.shades != HIDDEN).tolist() == [42, 82]
    assert page.status.text().startswith("2 of 1,200 words shown")
    mapped.click(page.filter_button)

    mapped.click(page.picked_bar.only_button)
    assert page.status.text().startswith("150 of 1,200")
    mapped.type(mapped.window.finder, "w5", enter=True)  # not on this map, but it is asked for
    assert "w5" in [label.word for label in labels(page)]
    mapped.click(page.whole_button)
    assert page.status.text().startswith("1,200 of 1,200")


def test_pinning_and_mapping_a_neighbourhood_from_the_menu(mapped, page):
    def right_click(word):
        at = next(label for label in labels(page) if label.word == word).box.center().toPoint()
        QApplication.sendEvent(
            page.canvas.viewport(),
            QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, page.canvas.mapToGlobal(at)),
        )

    word = [label.word for label in labels(page) if label.word][-1]
    right_click(word)
    mapped.menu_item("Pin")
    assert next(label for label in labels(page) if label.word == word).look.bold
    right_click(word)
    mapped.menu_item("Map the neighbourhood")
    assert len(page.canvas.scatter.scene.xy) == 151


def test_every_colouring_has_a_legend_and_layouts_are_cached(mapped, page):
    for title in ("Frequency", "Similarity to the selected word", "True neighbours kept"):
        mapped.pick(page.colour, title)
        colouring = page.canvas.scatter.scene.colouring
        assert colouring.title and colouring.ends and len(set(colouring.shades)) > 3
    (first,) = mapped.session.entry.layouts
    mapped.pick(page.method, "PCA")
    mapped.pick(page.method, "t-SNE")
    assert len(mapped.session.entry.layouts) == 2 and first in mapped.session.entry.layouts


def test_export_with_a_moved_and_a_hidden_label(mapped, page, tmp_path):
    mapped.click(page.export_button)
    dialog = mapped.dialog
    preview = dialog.preview

    def on_screen(label):
        return (label.box.center() * preview.scale + preview.sheet.topLeft()).toPoint()

    moved, hidden = [label for label in preview.labels if label.word and not label.look.bold][:2]
    mapped.click(preview, on_screen(hidden), button=Qt.MouseButton.RightButton)
    mapped.drag(preview, [on_screen(moved), on_screen(moved) + QPoint(40, 0)])
    assert on_screen(next(label for label in preview.labels if label.word == moved.word)).x() - on_screen(
        moved
    ).x() == pytest.approx(40, abs=1)

    mapped.type(dialog.form.inputs["dpi"], "100")
    mapped.click(dialog.copy_button)
    assert QApplication.clipboard().image().width() == 669
    mapped.answers.append(tmp_path / "map.svg")
    mapped.click(dialog.save_button)
    text = (tmp_path / "map.svg").read_text(encoding="utf-8")
    assert f">{moved.text}<" in text and f">{hidden.text}<" not in text and "t-SNE map of 1,200" in text
