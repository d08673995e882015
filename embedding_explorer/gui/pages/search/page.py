"""Passages ranked against a query, as it is typed."""

from typing import Any

from PySide6.QtWidgets import QApplication, QCheckBox, QLineEdit, QTabWidget

from embedding_explorer.analysis.encoding import write_document_vectors
from embedding_explorer.analysis.search import MODES, Hit, Results, SearchIndex
from embedding_explorer.analysis.trust.provenance import search_script
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.files import write_table
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.wording import counted
from embedding_explorer.gui.dialogs import asking
from embedding_explorer.gui.pages.base import Page, weighting_choice
from embedding_explorer.gui.pages.search.document_map import DocumentMap
from embedding_explorer.gui.pages.search.indexer import Indexer
from embedding_explorer.gui.session import Session
from embedding_explorer.gui.theme import icon
from embedding_explorer.gui.widgets.parts import (
    Action,
    Choice,
    button,
    debounced,
    label,
    line_edit,
    row,
    show_menu,
    tool,
    tooltip,
)
from embedding_explorer.gui.widgets.reader import Reader, link, marked, soft
from embedding_explorer.text.locating import locate_words

_JOB = "search"
_HITS = 30


class SearchPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(
            session,
            "Search by meaning",
            "This page finds the passages that answer a query, whether or not they use its words.",
        )
        self.indexer, self.hits = Indexer(session), tuple[Hit, ...]()
        self._like: int | None = None
        self._searched: SearchIndex | None = None
        self.query = line_edit("Query", "Ask a question, or describe what you are looking for")
        self.query.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.mode = Choice("Search by", MODES, 16)
        self.weighting = weighting_choice()
        self.menu_button = tool("more", "Save the results or the vectors", self._show_menu)
        self.status, self.encode_button = label(kind="small"), button("", self.indexer.toggle, "link")
        self.one_each = QCheckBox("Best passage of each document")
        self.one_each.setToolTip(tooltip("List no document twice."))
        self.results, self.map = Reader("Results"), DocumentMap(session)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.results, "Results")
        self.tabs.addTab(self.map, "Map")
        self.tabs.setCornerWidget(self.one_each)
        self.setFocusProxy(self.query)
        state = row(self.status, self.encode_button, self.weighting, spacing=10)
        state.setStretch(0, 1)
        self.lay_out(
            row(self.query, self.mode, self.menu_button),
            state,
            self.problem,
            self.tabs,
            margins=(12, 10, 12, 6),
        )
        self.follow(session.corpus_changed, session.model_changed, self.weighting.chosen)
        self._search_soon = debounced(self, self._search, 60)
        self.query.textChanged.connect(self._typed)
        self.mode.chosen.connect(self._search)
        self.one_each.clicked.connect(self._search)
        self.indexer.changed.connect(self._take_index)
        self.indexer.failed.connect(self.fail)
        session.jobs.polled.connect(self._describe)
        self.results.word_clicked.connect(session.select)
        self.results.link_clicked.connect(self.more_like)
        self.map.passage_clicked.connect(self.more_like)

    def refresh(self) -> None:
        self.lacks(corpus=True)
        self.weighting.setVisible(bool(self.session.entry and not self.session.entry.model.network))
        self.indexer.prepare(self.weighting.key)

    def showEvent(self, event: object) -> None:
        super().showEvent(event)
        self._describe()

    def _describe(self) -> None:
        if self.isVisible():
            status, offer = self.indexer.describe()
            self.status.setText(status)
            self.encode_button.setText(offer)
            self.encode_button.setVisible(bool(offer))

    def _take_index(self) -> None:
        index = self.indexer.index
        if index and index.excerpts is not (self._searched and self._searched.excerpts):
            self._like = None
            self.one_each.setChecked(index.has_short_documents)
        self._searched = index
        self.map.show_index(index)
        self._describe()
        self._search()

    def _typed(self) -> None:
        self._like = None
        self._search_soon()

    def more_like(self, passage: int) -> None:
        self._like = passage
        self._search()

    def _search(self) -> None:
        index = self._searched
        query = self.query.text()
        like = self._like
        one_each = self.one_each.isChecked()
        if index is None or not (query.strip() or like is not None):
            self.session.jobs.drop(_JOB)
            self.problem.show_problem(None)
            self._show((), [])
            return
        mode = self.mode.key if index.encoding else "keywords"

        def work(progress: Progress) -> tuple[tuple[Hit, ...], list[str]]:
            if like is None:
                found = index.search(query, _HITS, mode, one_each=one_each, unfinished=True)
                return found.hits, _paragraphs(index, found, mode)
            found = index.more_like(like, _HITS, mode, one_each=one_each)
            source = (
                f"More like this, from {index.corpus.document_name(index.excerpts.documents[like])}: "
                f"{index.excerpts.text(like)[:300]}"
            )
            return found.hits, _paragraphs(index, Results(found.hits, (source,)), mode)

        self.run(_JOB, work, lambda result: self._show(*result), shown=False)

    def _show(self, hits: tuple[Hit, ...], paragraphs: list[str]) -> None:
        self.hits = hits
        self.results.show_paragraphs(paragraphs)
        self.map.light(hits)

    def fail(self, error: UserError) -> None:
        super().fail(error)
        self._show((), [])

    def _show_menu(self) -> None:
        entries: list[tuple[str, Action]] = [
            ("Save the results…", self.save_results),
            ("Export the document vectors…", self.export_vectors),
            ("Copy as Python", self.copy_script),
        ]
        show_menu(self, self.menu_button, entries)

    def save_results(self) -> None:
        if not (index := self._searched) or not self.hits:
            self.session.notice.emit("There are no results to save yet. Type a query.")
        elif path := asking.file_to_save(self, "Save the results", "Search results", {"CSV": ".csv"}):
            metadata = index.corpus.metadata
            rows = [
                (*hit[:3], " ".join(hit.matched), hit.keyword_rank, *metadata.row(hit.document))
                for hit in self.hits
            ]
            header = ["document", "score", "text", "matched", "keyword rank", *metadata.columns]
            self.run(
                f"save {path}",
                lambda progress: write_table(path, header, rows),
                lambda result: self.session.notice.emit(f"Saved {path.name}."),
            )

    def export_vectors(self) -> None:
        if not (index := self._searched) or not index.encoding:
            self.session.notice.emit("The vectors can be exported once a model has encoded every passage.")
        elif path := asking.file_to_save(
            self, "Export the document vectors", index.corpus.name, {"Parquet": ".parquet", "CSV": ".csv"}
        ):
            message = f"Saved {counted(index.corpus.document_count, 'vector')} to {path.name}."
            self.run(
                f"save {path}",
                lambda progress: write_document_vectors(index.corpus, index.document_vectors(), path),
                lambda result: self.session.notice.emit(message),
            )

    def copy_script(self) -> None:
        def done(script: str) -> None:
            QApplication.clipboard().setText(script)
            self.session.notice.emit("Copied a script that makes this model and runs this search.")

        choices = self.query.text().strip() or "Put a query here", self.mode.key, self.weighting.key
        if (entry := self.session.entry) and (corpus := self.session.corpus):
            self.run(
                "copy search",
                lambda progress: search_script(entry.model, entry.corpus, corpus, *choices),
                done,
            )
        else:
            self.session.notice.emit("A script needs a finished model. Train or open one.")

    def export(self) -> None:
        self.tabs.setCurrentWidget(self.map)
        self.map.export()

    def remembered(self) -> dict[str, tuple[Any, Any]]:
        return {
            "query": (self.query, ""),
            "mode": (self.mode, "both"),
            "weighting": (self.weighting, "sif"),
            "tab": (self.tabs, 0),
        }


def _paragraphs(index: SearchIndex, found: Results, mode: str) -> list[str]:
    key = marked("Same word. Related word.", [(0, 9, 1, 0.35), (11, 23, 4, 0.3)])
    paragraphs = [
        " ".join(
            [*map(soft, found.notes), *[f"<small>{key}</small>"] * any(hit.related for hit in found.hits)]
        )
    ]
    located = locate_words([hit.text for hit in found.hits], index.excerpts.options)
    for number, (hit, words) in enumerate(zip(found.hits, located, strict=True), 1):
        marks = [
            (start, end, *((1, 0.35) if word in hit.matched else (4, 0.3)))
            for word, start, end in words
            if word in hit.matched + hit.related
        ]
        baseline = (
            f"keywords alone rank it {hit.keyword_rank:,}" if hit.keyword_rank else "keywords alone miss it"
        )
        facts = f"Score {hit.score:.2f}" + f" · {baseline}" * (mode != "keywords")
        source = soft(f"{number}. {index.corpus.describe_document(hit.document)}")
        paragraphs.append(
            "<br>".join(
                [
                    f"<b>{source}</b>",
                    marked(hit.text, marks),
                    soft(f"{facts} · ") + link("More like this", hit.passage),
                ]
            )
        )
    return list(filter(None, paragraphs))
