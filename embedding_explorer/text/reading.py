"""From paths to a corpus: each file goes to its reader, and whatever is left out is reported."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import offsets
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.sources import Source, text_codec
from embedding_explorer.core.wording import counted, listed
from embedding_explorer.text.corpus import Corpus, build_corpus
from embedding_explorer.text.documents import Documents, Finding, LineStore, text_column
from embedding_explorer.text.metadata import beside, join_metadata
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.readers import prose, records, tables, walk

DELIMITED = (".csv", ".tsv", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
TABLES = (*DELIMITED, *WORKBOOKS, *JSON, *PARQUET)
MARKDOWN = (".md", ".markdown")
HTML = (".html", ".htm", ".xhtml")
_UNREADABLE = {
    "is an image. Run OCR on it first": ".png .jpg .jpeg .gif .tif .tiff .bmp .webp .heic .svg",
    "is sound or video": ".mp3 .wav .m4a .flac .ogg .mp4 .mov .avi",
    "is in a format that cannot be read. "
    "Save it as .docx, PDF or plain text": ".doc .rtf .odt .pages .pptx .epub",
    "is an archive that cannot be read. Unpack it, or make a zip file": ".tar .tgz .7z .rar",
    "holds vectors or a workspace, not text": ".eex .vec .npy .npz",
}


def read_corpus(
    *paths: PathLike, options: TextOptions | None = None, progress: Progress | None = None
) -> Corpus:
    """Read files and folders. A file is one document; in a table, a row is."""
    options, progress = options or TextOptions(), progress or Progress()
    places = list(dict.fromkeys(Path(path).absolute() for path in paths))
    if not places:
        raise UserError("Name at least one file or folder to read.")
    documents = read_documents(places, options, progress)
    first = (places[0].resolve().name or "Corpus").encode(errors="replace").decode()
    name = first if places[0].is_dir() else first.split(".")[0] or first
    if len(places) > 1:
        name = f"{name} and {len(places) - 1:,} more"
    return build_corpus(name, documents, options, progress, tuple(map(str, places)))


def read_like(options: TextOptions, path: PathLike, progress: Progress | None = None) -> Corpus:
    """A new file, with nothing left out, and with the options' columns of text if it has them."""
    plain = dataclasses.replace(options.for_new_text(), metadata_file=None, text_columns=())
    guessed, wanted = read_corpus(path, options=plain, progress=progress), options.text_columns
    present = {*map(str.casefold, wanted)} <= {*map(str.casefold, guessed.source.columns)}
    if not present or wanted in ((), guessed.source.text_columns):
        return guessed
    return read_corpus(path, options=dataclasses.replace(plain, text_columns=wanted), progress=progress)


def reread(corpus: Corpus, options: TextOptions, progress: Progress | None = None) -> Corpus:
    """The corpus under other options, going back to its files only if they require it."""
    if options.reads_like(corpus.options):
        return corpus.with_options(options, progress)
    if not corpus.paths:
        raise UserError("This corpus did not come from files, so it cannot be read again another way.")
    return dataclasses.replace(
        read_corpus(*corpus.paths, options=options, progress=progress), name=corpus.name
    )


def read_documents(paths: list[Path], options: TextOptions, progress: Progress) -> Documents:
    progress.stage("Reading")
    reader = _Reader(options)
    with walk.unpacker(reader.skipped.append) as unpack:
        sources = []
        for source in _sources(paths, options, unpack, reader.skipped.append):
            sources.append(source)
            progress.check()
            if len(sources) > limits.FILES:
                raise LimitError(f"There are more than {limits.FILES:,} files, the limit.")
        edges = offsets(np.array([source.size for source in sources], np.int64))
        # Only plain text is sure to fill memory. A PDF may be all pictures, and a video is never read.
        plain = sum(source.size for source in sources if source.suffix in (".txt", *DELIMITED, *JSON))
        limits.require_memory(2.5 * plain, "Reading this text", "Open a part of it.")
        for source, before in zip(sources, edges.tolist(), strict=False):

            def report(fraction: float, before: int = before, size: int = source.size) -> None:
                progress.report((before + fraction * size) / max(1, edges[-1]))

            reader.add(dataclasses.replace(source, on_read=report))
    return reader.finish()


def _sources(
    paths: list[Path], options: TextOptions, unpack: Callable[[Source], Iterator[Source]], skip: walk.Skip
) -> Iterator[Source]:
    # A spreadsheet of metadata often lies in the folder that it describes.
    sheet = Source.from_path(options.metadata_file) if options.metadata_file else None
    for path in paths:
        for file in walk.files_in(path, skip, path.name if len(paths) > 1 else ""):
            if not sheet or (file.name, file.size) != (sheet.name, sheet.size):
                yield from unpack(file)


class _Reader:
    def __init__(self, options: TextOptions) -> None:
        self.options = options
        self.lines = LineStore()
        self.lengths: list[int] = []
        self.files: list[tuple[str, str, int]] = []  # name, folder, number of documents
        self.table_rows: list[tuple[int, pl.DataFrame]] = []  # first document, other columns
        self.skipped: list[UserError] = []
        self.notes: list[str] = []
        self.losses: list[str] = []
        self.garbled: list[str] = []
        self.encodings: dict[str, list[str]] = {}
        self.columns: dict[str, bool] = {}  # whether each was read as text
        self.empty_rows = 0

    def add(self, source: Source) -> None:
        line_count, document_count, undecodable = self.lines.count, len(self.lengths), self.lines.undecodable
        try:
            if source.suffix in TABLES:
                self._add_table(self.read_table(source, self.options.text_columns), source)
            else:
                self._add_text(self._text_of(source))
        except UserError as error:
            self.lines.rewind(line_count)
            del self.lengths[document_count:]
            named = str(error) if source.name in str(error) else f"{source.name}: {error}"
            self.skipped.append(type(error)(named))
            return
        self.files.append((source.name, source.folder, len(self.lengths) - document_count))
        if lost := self.lines.undecodable - undecodable:
            self.garbled.append(f"{source.name}: {counted(lost, 'character')}")

    def read_table(self, source: Source, wanted: tuple[str, ...] = ()) -> pl.DataFrame:
        note = self._note_for(source)
        if source.suffix in WORKBOOKS:
            return tables.read_workbook(source, wanted, note)
        if source.suffix in PARQUET:
            return tables.as_text(tables.read_parquet(source), note)
        read = records.read_json if source.suffix in JSON else tables.read_delimited
        return read(source, self._encoding_of(source), note)

    def _text_of(self, source: Source) -> Iterator[str]:
        for problem, suffixes in _UNREADABLE.items():
            if source.suffix in suffixes.split():
                raise UserError(f"{source.name} {problem}.")
        if source.suffix == ".pdf" or source.read(5) == b"%PDF-":
            yield from prose.pdf_text(source, self._note_for(source))
        elif source.suffix == ".docx":
            yield prose.word_text(source)
        else:
            with source.open_text(self._encoding_of(source)) as stream:
                if source.suffix in MARKDOWN:
                    yield prose.markdown_text(stream.read())
                elif source.suffix in HTML:
                    yield prose.html_text(stream.read())
                else:
                    yield from iter(lambda: stream.read(1 << 20), "")

    def _add_text(self, pieces: Iterable[str]) -> None:
        def unless_blank() -> Iterator[str]:
            blank = True
            for piece in pieces:
                blank = blank and not piece.strip()
                yield piece
            if blank:
                raise UserError("The file is empty: there is no text in it.")

        if self.options.document_per_line:
            lines = "".join(unless_blank()).split("\n")
            self.lengths += self.lines.add_each(
                text_column("line", [line for line in lines if line.strip()])
            ).tolist()
        else:
            self.lengths.append(self.lines.add(unless_blank()))

    def _add_table(self, table: pl.DataFrame, source: Source) -> None:
        if table.is_empty():
            raise UserError("The table is empty: it has no rows of text.")
        chosen = tables.choose_text_columns(table, self.options.text_columns)
        texts = table.select(
            pl.concat_str(map(table.get_column, chosen), separator="\n\n", ignore_nulls=True)
        )
        filled = texts.to_series().str.contains(r"\S").fill_null(False)
        self.empty_rows += len(filled) - int(filled.sum())
        first = len(self.lengths)
        # A row with no text stays as an unused document, so that documents are numbered as rows are.
        self.lengths += self.lines.add_each(texts.to_series().fill_null("")).tolist()
        others = [column for column in table if column.name not in chosen]
        if others:
            self.table_rows.append((first, pl.DataFrame(others)))
        for name in table.columns:
            self.columns[name] = self.columns.get(name, False) or name in chosen

    def _encoding_of(self, source: Source) -> str:
        encoding = self.options.encoding or source.guess_encoding()
        self.encodings.setdefault(text_codec(encoding).removesuffix("-sig"), []).append(source.name)
        return encoding

    def _note_for(self, source: Source) -> tables.Note:
        def note(message: str, /, *, lost: bool = False) -> None:
            (self.losses if lost else self.notes).append(f"{source.name}: {message}.")

        return note

    def finish(self) -> Documents:
        if not self.files:
            raise self._nothing_read()
        names, folders, counts = zip(*self.files, strict=True)
        metadata = pl.DataFrame({"file": names, "folder": folders})[np.repeat(np.arange(len(names)), counts)]
        if self.table_rows:
            parts, filled = [], 0
            for first, rows in [*self.table_rows, (len(metadata), self.table_rows[0][1].clear())]:
                parts += [rows.clear(first - filled), rows]
                filled = first + len(rows)
            metadata = beside(metadata, pl.concat(parts, how="diagonal"))
        joined: list[Finding] = []
        if self.options.metadata_file:
            sheet = Source.from_path(self.options.metadata_file)
            table = _Reader(TextOptions()).read_table(sheet)
            metadata, joined = join_metadata(metadata, table, sheet.name)
        return Documents(
            self.lines.finish(),
            offsets(np.array(self.lengths, np.int64)),
            metadata,
            (*self._findings(), *joined),
            tuple(self.encodings),
            tuple(self.columns),
            tuple(name for name, is_text in self.columns.items() if is_text),
        )

    def _nothing_read(self) -> UserError:
        if len(self.skipped) == 1:
            return self.skipped[0]
        if not self.skipped:
            return UserError("The folder is empty: there are no files in it.")
        reasons = " ".join(map(str, self.skipped[:3]))
        return UserError(f"None of the {len(self.skipped):,} files could be read. {reasons}")

    def _findings(self) -> Iterator[Finding]:
        if self.skipped:
            yield Finding(
                "warning", f"Skipped {counted(len(self.skipped), 'file')}.", tuple(map(str, self.skipped))
            )
        if self.losses:
            yield Finding("warning", "Some text could not be read.", tuple(self.losses))
        if self.garbled:
            message = "Some characters could not be decoded. Try another encoding."
            yield Finding("warning", message, tuple(self.garbled))
        for encoding, names in self.encodings.items():
            if not encoding.startswith("utf") and not self.options.encoding:
                message = (
                    f"Read {counted(len(names), 'file')} as {encoding}. If accents look wrong, name another."
                )
                yield Finding("note", message, tuple(names))
        if len(self.columns) > 1 and not self.options.text_columns:
            chosen = [name for name, is_text in self.columns.items() if is_text]
            yield Finding("note", f"Took the text from the column {listed(chosen)}. The others are metadata.")
        if self.empty_rows:
            yield Finding("note", f"Left out {counted(self.empty_rows, 'row')} with no text.")
        if len(self.notes) > 5:
            yield Finding(
                "note", f"Tidied {len(self.notes):,} things, such as: {self.notes[0]}", tuple(self.notes)
            )
        else:
            yield from (Finding("note", note) for note in self.notes)
