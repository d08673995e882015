"""Exporting any figure, with a preview in which labels can be moved or hidden."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QSizePolicy, QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.dialogs.base import Dialog
from embedding_explorer.gui.figures.export import Page, figure_image, save_figure
from embedding_explorer.gui.figures.labels import Label
from embedding_explorer.gui.figures.scatter import Scatter
from embedding_explorer.gui.figures.style import Figure
from embedding_explorer.gui.theme import current_style
from embedding_explorer.gui.widgets.parts import (
    STRETCH,
    boxed,
    button,
    column,
    debounced,
    label,
    row,
    text_box,
)
from embedding_explorer.gui.widgets.settings_form import SettingsForm


def unshared(figure: Figure) -> Figure:
    """A copy that a worker can paint while the window paints the original."""
    return figure.copy() if isinstance(figure, Scatter) else figure


def copy_figure(widget: QWidget, figure: Figure, page: Page | None = None) -> None:
    figure, page = unshared(figure), page or Page(dpi=200)
    asking.jobs_of(widget).start(
        "copy figure", lambda progress: figure_image(figure, page), QApplication.clipboard().setImage
    )


class Preview(QWidget):
    """The page, painted by a worker so that a large map does not hold up the window."""

    def __init__(self, figure: Figure, run: Callable[..., None]) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.figure, self.page, self._run = figure, Page(), run
        self.image: Any = None
        self.labels: list[Label] = []
        self._held: tuple[Label, QPointF, QPointF] | None = None  # and where it was taken, and is now
        self._refresh_soon = debounced(self, self.refresh, 60)

    @property
    def sheet(self) -> QRectF:
        sheet = QRectF(
            QPointF(),
            self.page.area.size().scaled(self.size().toSizeF() * 0.96, Qt.AspectRatioMode.KeepAspectRatio),
        )
        sheet.moveCenter(QRectF(self.rect()).center())
        return sheet

    @property
    def scale(self) -> float:
        return self.sheet.width() / self.page.area.width()

    def refresh(self) -> None:
        figure = unshared(self.figure)
        page = self.page
        width = round(self.sheet.width() * self.devicePixelRatioF())

        def show(image: Any) -> None:
            self.image, self.labels = image, getattr(figure, "labels", [])
            self.update()

        self._run(lambda progress: figure_image(figure, page, width), show)

    def resizeEvent(self, event: Any) -> None:
        self._refresh_soon()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(current_style().rule))
            if self.image:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self.sheet, self.image)
            if self._held:
                held, start, now = self._held
                box = QRectF(
                    held.box.topLeft() * self.scale + self.sheet.topLeft() + now - start,
                    held.box.size() * self.scale,
                )
                painter.setPen(QColor(current_style().accent))
                painter.drawRect(box)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = (event.position() - self.sheet.topLeft()) / self.scale
        found = next((each for each in reversed(self.labels) if each.box.contains(at)), None)
        if found and event.button() == Qt.MouseButton.RightButton:
            self._edit(found, None)
        elif found:
            self._held = found, event.position(), event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            self._held = *self._held[:2], event.position()
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held:
            (held, start, _), self._held = self._held, None
            self._edit(held, (event.position() - start) / self.scale)

    def _edit(self, edited: Label, shift: QPointF | None) -> None:
        assert isinstance(self.figure, Scatter)
        edits = self.figure.label_edits
        edits[edited.text] = None if shift is None else (edits.get(edited.text) or QPointF()) + shift
        self.refresh()

    def reset_labels(self) -> None:
        getattr(self.figure, "label_edits", {}).clear()
        self.refresh()


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, figure: Figure, name: str, caption: str) -> None:
        super().__init__(parent, "Export figure", (1060, 640))
        self._name = name
        self.preview = Preview(unshared(figure), self.run)
        self.form = SettingsForm(Page)
        self.with_caption, self.caption = QCheckBox("Caption"), text_box("Caption", height=130)
        self.caption.setPlainText(caption)
        self.with_caption.setChecked(bool(caption))
        self._pixels = label(kind="small")
        editing = column(
            label("Drag a label to move it. Right-click one to hide it.", "small"),
            button("Reset labels", self.preview.reset_labels, "link"),
        )
        side = boxed(
            column(
                self.form,
                self._pixels,
                self.with_caption,
                self.caption,
                *[editing] * isinstance(figure, Scatter),
                STRETCH,
                spacing=10,
            )
        )
        side.setFixedWidth(270)
        self.save_button = button("Save…", self._save, "primary", "As PDF or SVG with real text, or as PNG")
        self.copy_button = button(
            "Copy as a picture", lambda: copy_figure(self, self.preview.figure, self.preview.page)
        )
        self.lay_out(row(self.preview, side, spacing=16), self.copy_button, self.save_button, close="Close")
        for signal in (self.form.changed, self.with_caption.toggled, self.caption.textChanged):
            signal.connect(self._read_form)
        self._read_form()

    def _read_form(self) -> None:
        self.caption.setEnabled(self.with_caption.isChecked())
        try:
            page = Page(
                **self.form.values(), caption=self.caption.toPlainText() * self.with_caption.isChecked()
            )
        except UserError as error:
            self.fail(error)
        else:
            self.preview.page = page
            self._pixels.setText("PNG: {:,} × {:,} pixels".format(*page.pixels))
            self.preview.refresh()
        for each in (self.save_button, self.copy_button):
            each.setEnabled(not self.problem.plain)

    def _save(self) -> None:
        if path := asking.file_to_save(
            self, "Save figure", self._name, {"PDF": ".pdf", "SVG": ".svg", "PNG": ".png"}
        ):
            figure, page = unshared(self.preview.figure), self.preview.page
            saved = asking.session_of(self).notice.emit
            self.jobs.start(
                f"save {path}",
                lambda progress: save_figure(figure, page, path),
                lambda result: saved(f"Saved {path.name}."),
                shown=True,
            )
            self.accept()
