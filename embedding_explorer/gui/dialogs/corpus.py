"""Preparing a corpus: its options, a preview of exactly what will be trained on, and the corpus check."""

import html
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QTabWidget, QTextBrowser, QWidget

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.gui.dialogs.base import Dialog
from embedding_explorer.gui.dialogs.corpus_options import OptionsForm
from embedding_explorer.gui.theme import current_style
from embedding_explorer.gui.widgets.parts import button, column, debounced, label, row, scrolling
from embedding_explorer.gui.widgets.table import Column, Table
from embedding_explorer.text.check import check_corpus
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.documents import Finding
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.reading import read_corpus, reread
from embedding_explorer.training import defaults

_PREVIEW_PASSAGES, _PREVIEW_CHARACTERS = 24, 400
_LISTED_ROWS = 20_000
_LISTED_DETAILS = 300


class CorpusDialog(Dialog):
    """Starts from a corpus, or from paths that could not be read with the usual options."""

    def __init__(
        self,
        parent: QWidget,
        corpus: Corpus | None,
        accept: Callable[[Corpus], object],
        paths: Sequence[Path] = (),
    ) -> None:
        super().__init__(parent, "Prepare the corpus", (1080, 660))
        self.corpus, self._paths, self._accept = corpus, paths, accept
        self.form = OptionsForm(
            corpus.options if corpus else TextOptions(), from_files=not corpus or bool(corpus.paths)
        )
        self.summary = label(kind="name")
        self.preview, self.check = QTextBrowser(), QTextBrowser()
        self.words = Table("Word counts", [Column("Word"), Column("Count", ",", width=100)])
        self.documents = Table("Documents")
        self.tabs = QTabWidget()
        for title, page in (
            ("Tokens", self.preview),
            ("Check", self.check),
            ("Words", self.words),
            ("Documents", self.documents),
        ):
            self.tabs.addTab(page, title)
        side = scrolling(column(self.form), "page")
        side.setFixedWidth(350)
        self.apply_button = button("Use this corpus", self._apply, "primary")
        self.lay_out(row(side, column(self.summary, self.tabs), spacing=16), self.apply_button)
        self.form.changed.connect(lambda: self.apply_button.setEnabled(False))
        self.form.changed.connect(debounced(self, self._rebuild, 300))
        self._rebuild()

    def _rebuild(self) -> None:
        self.apply_button.setEnabled(False)
        try:
            options = self.form.options()
        except UserError as error:
            self.fail(error)
            return
        start, paths = self.corpus, self._paths

        def build(progress: Progress) -> tuple[Corpus, list[Finding], str, list[tuple]]:
            if start is None:
                corpus = read_corpus(*paths, options=options, progress=progress)
            else:
                corpus = start if options == start.options else reread(start, options, progress)
            corpus.prepared()
            kept = corpus.metadata.filter(corpus.kept_documents).head(_LISTED_ROWS).rows()
            return corpus, check_corpus(corpus, defaults.min_count(corpus)), _preview_rows(corpus), kept

        self.run(build, lambda result: self._show(*result))

    def _show(self, corpus: Corpus, findings: list[Finding], preview: str, documents: list[tuple]) -> None:
        style, self.corpus = current_style(), corpus
        self.form.show_guesses(corpus)
        self.summary.setText(corpus.describe())
        self.preview.setHtml(
            f"<style>.soft {{ color: {style.soft_ink} }} td "
            f"{{ border-bottom: 1px solid {style.rule} }}</style>"
            '<table width="100%" cellspacing="0" cellpadding="7"><tr><td width="50%"><b>As '
            f"written</b></td><td><b>As trained</b></td></tr>{preview}</table>"
        )
        self.check.setHtml("".join(map(_finding_html, findings)) or "<p>Nothing to report.</p>")
        warnings = sum(finding.level == "warning" for finding in findings)
        self.tabs.setTabText(1, f"Check ({warnings})" if warnings else "Check")
        self.words.show_rows(corpus.commonest(_LISTED_ROWS))
        self.documents.show_rows(documents, [Column(name, width=150) for name in corpus.metadata.columns])
        for number, count in ((2, len(corpus.words)), (3, corpus.document_count)):
            title = ("Words", "Documents")[number - 2]
            self.tabs.setTabText(
                number, title if count <= _LISTED_ROWS else f"{title} (first {_LISTED_ROWS:,})"
            )
        self.apply_button.setEnabled(True)

    def _apply(self) -> None:
        assert self.corpus
        self._accept(self.corpus)
        self.accept()


def _preview_rows(corpus: Corpus) -> str:
    """The first passages, then some from all through the corpus."""
    count = len(corpus.passage_lines)
    passages = np.union1d(np.arange(min(4, count)), np.linspace(0, count - 1, _PREVIEW_PASSAGES).astype(int))

    def cut(text: str) -> str:
        return html.escape(text if len(text) <= _PREVIEW_CHARACTERS else text[:_PREVIEW_CHARACTERS] + " …")

    return "".join(
        f'<tr><td class="soft">{cut(corpus.passage_text(passage, _PREVIEW_CHARACTERS + 1))}</td>'
        f"<td>{cut(' · '.join(corpus.passage_words(passage, _PREVIEW_CHARACTERS)))}</td></tr>"
        for passage in passages.tolist()
    )


def _finding_html(finding: Finding) -> str:
    style = current_style()
    mark = f'<b style="color: {style.warning}">Warning.</b> ' if finding.level == "warning" else ""
    details = [
        *finding.details[:_LISTED_DETAILS],
        *[f"and {len(finding.details) - _LISTED_DETAILS:,} more"] * (len(finding.details) > _LISTED_DETAILS),
    ]
    items = "".join(f"<li>{html.escape(detail)}</li>" for detail in details)
    return f"<p>{mark}{html.escape(finding.message)}</p>" + (
        f'<ul style="color: {style.soft_ink}">{items}</ul>' if items else ""
    )
