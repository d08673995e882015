import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import embedding_explorer as ee
from embedding_explorer.core import limits
from embedding_explorer.text.dates import AmbiguousDates
from embedding_explorer.text.documents import LineStore
from embedding_explorer.text.metadata import date_columns
from tests.helpers import check_text, passages

TEXTS = [
    "The café on the corner serves a fine crème brûlée, or so they say.",
    "It’s a long way to the station; we walked all of it.",
    'She said "no more" and left.\nThen it rained for a week.',
]
ROWS = [{"id": number, "year": 1890 + 10 * number, "review": text} for number, text in enumerate(TEXTS)]
CLEAN = passages(ee.Corpus.from_texts(TEXTS))


def delimited(delimiter=",", **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(ROWS[0]), delimiter=delimiter, lineterminator="\n", **dialect)
    writer.writeheader()
    writer.writerows(ROWS)
    return text.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ee.read_corpus(tmp_path / name, options=ee.TextOptions(**options))

    return read


PLAIN, LINES = "\n".join(TEXTS), "\n".join(map(json.dumps, ROWS))
SAVED_AS = {
    "plain.txt": PLAIN,
    "bom.txt": PLAIN.encode("utf-8-sig"),
    "utf16.txt": PLAIN.encode("utf-16"),
    "windows.txt": PLAIN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.txt": PLAIN.replace("\n", "\r"),
    "text.txt.gz": gzip.compress(PLAIN.encode()),
    "text.bz2": bz2.compress(PLAIN.encode()),
    "misnamed-xz": lzma.compress(PLAIN.encode()),
    "nested.zip": zipped(
        {"in/inner.zip": zipped({"a.txt.gz": gzip.compress(PLAIN.encode())}), "__MACOSX/._a": "junk"}
    ),
    "comma.csv": delimited(),
    "UPPER.CSV.GZ": gzip.compress(delimited().encode()),
    "semicolon.csv": delimited(";").encode("cp1252"),
    "declared.csv": "sep=|\n" + delimited("|"),
    "tabs.tsv": delimited("\t").encode("utf-16"),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL).replace("\n", "\r\n").encode("utf-8-sig"),
    "title.csv": "Customer reviews,,\nExported in March,,\n,,\n" + delimited() + ",,\n\n",
    "notes.csv": "Source,the shop\nOwner,sales\n\n" + delimited(),
    "headerless.csv": delimited().split("\n", 1)[1],
    "lines.jsonl": LINES + "\n\n",
    "lines.json": LINES,
    "array.jsonl": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"version": 2, "data": [{"body": {"text": text}} for text in TEXTS]}),
    "tight.json": "[" + ",\n".join(map(json.dumps, ROWS)) + "]",
    "splits.json": json.dumps({"train": ROWS[:2], "test": ROWS[2:]}),
    "strings.json": json.dumps(TEXTS),
    "columns.json": json.dumps({"id": [1, 2, 3], "review": TEXTS}),
    "page.html": "<title>No</title><style>p {}</style><script>x = 1</script>"
    + "".join(
        f"<p>{line.replace('é', '&eacute;').replace('long', '<b>lo</b>ng')}</p>" for line in PLAIN.split("\n")
    ),
    "notes.md": "---\ntitle: No\n---\n"
    + PLAIN.replace("\n", "\n\n").replace("station", "[**station**](http://example.org/x)"),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name):
    assert passages(read(name, SAVED_AS[name])) == CLEAN


@given(st.lists(st.text("a \n\r\ufffd", max_size=6), max_size=5))
def test_documents_added_together_get_the_lines_that_they_would_alone(texts):
    together, alone = LineStore(), LineStore()
    assert together.add_each(pl.Series(texts, dtype=pl.String)).tolist() == [
        alone.add([text]) for text in texts
    ]
    assert (together.finish().to_list(), together.undecodable) == (
        alone.finish().to_list(),
        alone.undecodable,
    )


def test_rows_are_documents_with_their_other_columns(read):
    corpus = read("reviews.csv", delimited())
    assert corpus.metadata.row(1, named=True) == {
        "file": "reviews.csv",
        "folder": "",
        "id": "1",
        "year": "1900",
    }
    assert corpus.source.text(2) == TEXTS[2]


def test_text_columns_can_be_chosen_and_a_wrong_name_lists_the_right_ones(read):
    assert passages(read("r.csv", delimited(), text_columns=["YEAR", "review"]))[0] == ["1890"]
    with pytest.raises(ee.UserError, match=r"no column “body”.*“review”"):
        read("r.csv", delimited(), text_columns=["body"])


def test_a_workbook_with_a_title_and_a_cover_sheet(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Cover").write_column(0, 0, ["About", "Made by us"])
        sheet = book.add_worksheet("Data")
        sheet.write(0, 0, "Customer reviews")
        sheet.write_row(2, 0, ["when", "review"])
        for number, text in enumerate(TEXTS):
            sheet.write_datetime(
                3 + 2 * number, 0, date(2001, 2, 3), book.add_format({"num_format": "dd/mm/yy"})
            )
            sheet.write(3 + 2 * number, 1, text)
    corpus = ee.read_corpus(tmp_path / "book.xlsx")
    assert passages(corpus) == CLEAN
    assert list(ee.parse_dates(corpus.metadata["when"]).values()) == [date(2001, 2, 3)]
    assert "left out “Cover”" in check_text(corpus)


def test_parquet(tmp_path):
    pl.DataFrame(ROWS).write_parquet(tmp_path / "rows.parquet")
    assert passages(ee.read_corpus(tmp_path / "rows.parquet")) == CLEAN


def test_word_documents_with_their_tables(tmp_path):
    import docx

    document = docx.Document()
    first, *others = PLAIN.split("\n")
    document.add_table(1, 1).cell(0, 0).text = first
    for line in others:
        document.add_paragraph(line[:9]).add_run(line[9:]).bold = True
    document.save(tmp_path / "letter.docx")
    assert passages(ee.read_corpus(tmp_path / "letter.docx")) == CLEAN


def write_pdf(path, lines):
    from PySide6.QtGui import QPainter, QPdfWriter

    writer = QPdfWriter(str(path))
    with QPainter(writer) as painter:
        painter.drawRect(0, 0, 50, 50)
        for number, line in enumerate(lines):
            painter.drawText(200, 400 + 250 * number, line)


def test_pdf_text_is_read_and_its_hyphens_mended(tmp_path, qapp):
    write_pdf(tmp_path / "paper.pdf", ["A fine exam-", "ple of print."])
    assert passages(ee.read_corpus(tmp_path / "paper.pdf")) == [["a", "fine", "example", "of", "print"]]


def test_unreadable_files_are_reported_and_do_not_sink_a_folder(tmp_path, qapp):
    (tmp_path / "deep/er").mkdir(parents=True)
    (tmp_path / "deep/er/good.txt").write_text("good words here")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    write_pdf(tmp_path / "scan.pdf", [])
    broken = {
        "photo.png": b"\x89PNG",
        "cut.txt.gz": gzip.compress(bytes(range(32, 127)) * 500)[:-30],
        "empty.txt": b"",
        "binary.dat": bytes(range(256)) * 9,
        **dict.fromkeys(
            ["bad.docx", "bad.xlsx", "bad.pdf", "bad.zip", "bad.parquet", "bad.json"], b"{not what it says"
        ),
    }
    for name, content in broken.items():
        (tmp_path / name).write_bytes(content)
    corpus = ee.read_corpus(tmp_path)
    assert passages(corpus) == [["good", "words", "here"]]
    assert corpus.metadata.rows() == [("good.txt", "deep/er")]
    report = check_text(corpus)
    assert "Skipped 11 files" in report and "probably a scan" in report and "is an image" in report
    assert all(name in report for name in broken)


def test_what_is_left_out_of_a_table_is_counted(read):
    assert "1 line of invalid JSON, from line 2" in check_text(
        read("a.jsonl", '{"text": "one two"}\n{"text": \n{"text": "three"}')
    )
    assert "1 row with no text" in check_text(read("a.csv", "id,text\n1,one two\n2,\n"))


def test_unquoted_commas_and_stray_quotes_lose_no_text(read):
    assert passages(
        read("a.csv", "id,text,stars\n1,good and cheap,5\n2,slow, late, broken,1\n3,fine by me,3")
    )[1] == ["slow", "late", "broken"]
    assert passages(read("a.tsv", 'id\ttext\n1\t"Yes" he said\n2\t"never closed\n3\tlast one')) == [
        ["yes", "he", "said"],
        ["never", "closed"],
        ["last", "one"],
    ]
    with pytest.raises(ee.UserError, match="line 3: a quotation mark"):
        read("a.csv", 'id,text\n1,fine\n2,"never closed\n3,last one')


def test_a_single_column_keeps_its_header_and_every_word(read):
    prose = read(
        "a.csv",
        "text\nWell, it was fine\nSlow, but cheap\nNo, no, never\nPlain and good\n",
        text_columns=["text"],
    )
    assert len(prose.tokens) == 13 and prose.document_count == 4
    survey = read(
        "b.csv",
        "Response\nIt was a very long wait.\nI would come again soon.\n\nN/A\nThe staff were kind to us.\n",
    )
    assert survey.document_count == 4


def test_word_footnotes_are_read_and_a_text_box_counts_once(read):
    spaces = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:mc"'

    def paragraph(text):
        return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"

    boxed = paragraph("boxed")
    box = f"<w:p><w:r><mc:Choice>{boxed}</mc:Choice><mc:Fallback>{boxed}</mc:Fallback></w:r></w:p>"
    parts = {
        "word/footnotes.xml": f"<w:footnotes {spaces}>{paragraph('note')}</w:footnotes>",
        "word/document.xml": f"<w:document {spaces}><w:body>{paragraph('body')}{box}</w:body></w:document>",
    }
    data = zipped(parts)
    assert passages(read("a.docx", data)) == [["body"], ["boxed"], ["note"]]
    with pytest.raises(ee.UserError, match="damaged"):
        read("b.docx", data[:60] + bytes(20) + data[80:])


def test_many_archives_are_opened_one_at_a_time(tmp_path):
    import psutil

    class Counting(ee.Progress):
        most = 0

        def check(self):
            self.most = max(
                self.most, sum(file.path.endswith(".zip") for file in psutil.Process().open_files())
            )

    for number in range(5):
        (tmp_path / f"{number}.zip").write_bytes(zipped({"a.txt": "some words", "b.txt": "more words"}))
    assert (
        ee.read_corpus(tmp_path, progress=(progress := Counting())).document_count == 10
        and progress.most == 1
    )


def test_a_named_encoding_is_used_and_its_losses_reported(read):
    assert passages(read("a.txt", "привет мир".encode("koi8-r"), encoding="koi8-r")) == [["привет", "мир"]]
    assert "could not be decoded" in check_text(read("a.txt", b"caf\xe9 au lait", encoding="utf-8"))
    with pytest.raises(ee.UserError, match="not an encoding"):
        ee.TextOptions(encoding="klingon")


def test_limits(read, monkeypatch):
    with pytest.raises(ee.UserError, match="nested more than"):
        read("deep.json", "[" * 100_000 + "]" * 100_000)
    archive = zipped({"a.txt": "words"})
    for _ in range(limits.ARCHIVE_DEPTH):
        archive = zipped({"inner.zip": archive})
    with pytest.raises(ee.UserError, match="more than 3 archives"):
        read("deep.zip", archive)
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 1000)
    with pytest.raises(ee.UserError, match="longer than 1,000"):
        read("long.txt", "word " * 1000)


class TestMetadata:
    @pytest.fixture
    def folder(self, tmp_path):
        for name in ("a.txt", "b.txt", "c.txt"):
            (tmp_path / name).write_text(f"text of {name[0]}")
        (tmp_path / "about.csv").write_text(
            "party;Name;date\nWhig;A;4 July 1799\nTory;b.txt;1851-03-02\nWhig;ghost.txt;1900\n"
        )
        return tmp_path

    def read(self, folder, *filters):
        return ee.read_corpus(
            folder,
            options=ee.TextOptions(
                metadata_file=str(folder / "about.csv"), filters=[ee.RowFilter(*each) for each in filters]
            ),
        )

    def test_a_spreadsheet_joins_by_file_name_and_lists_what_did_not_match(self, folder):
        corpus = self.read(folder)
        assert corpus.metadata["party"].to_list() == ["Whig", "Tory", None]
        assert ee.groups(corpus.metadata, "date", "decade").to_list() == ["1790s", "1850s", None]
        assert "matched no file, or repeated an earlier row. ghost.txt" in check_text(corpus)
        assert "no row in about.csv. c.txt" in check_text(corpus)

    @pytest.mark.parametrize(
        ("rule", "kept"),
        [
            (("party", "=", "whig"), "a"),
            (("party", "!=", "Whig"), "bc"),
            (("file", "~", "B."), "b"),
            (("date", ">=", "1800"), "b"),
            (("date", "<=", "1851"), "ab"),
            (("date", "<=", "1 March 1851"), "a"),
        ],
    )
    def test_filters(self, folder, rule, kept):
        assert [words[-1] for words in passages(self.read(folder, rule))] == list(kept)

    @pytest.mark.parametrize(
        "spelling",
        [
            "1790-01-08",
            "1790/1/8",
            "17900108",
            "8 January 1790",
            "January 8th, 1790",
            "Jan 8, 1790",
            "1790-01-08T10:00:00Z",
        ],
    )
    def test_dates_in_their_usual_spellings(self, spelling):
        assert ee.parse_dates([spelling, "unknown"]) == {spelling: date(1790, 1, 8)}

    def test_a_spreadsheets_day_counts_are_dates_only_in_a_column_named_so(self, read):
        corpus = read(
            "a.csv", "date,postcode,text\n18323,18323,some words here\n40000,40000,more words there"
        )
        assert date_columns(corpus.metadata) == ["date"]
        assert ee.parse_dates(corpus.metadata["date"])["18323"] == date(1950, 3, 1)

    def test_day_and_month_order_is_inferred_or_asked(self, read):
        assert ee.parse_dates(["01/02/1890", "25/12/1890"])["01/02/1890"] == date(1890, 2, 1)
        assert ee.parse_dates(["01/02/1890", "12/25/1890"])["01/02/1890"] == date(1890, 1, 2)
        assert ee.parse_dates(["01/02/1890"], "day-first")["01/02/1890"] == date(1890, 2, 1)
        with pytest.raises(AmbiguousDates):
            ee.parse_dates(["01/02/1890", "03/04/1891"])
        assert "Which comes first?" in check_text(
            read("a.csv", "date,text\n01/02/1890,some words here\n03/04/1891,more words there")
        )


def test_the_sample_is_read_without_importing_its_package():
    from tests.helpers import run_python

    code = (
        "import sys, embedding_explorer as ee; "
        "print(ee.sample_corpus().document_count, 'pandas' in sys.modules)"
    )
    assert run_python(code).stdout.split() == ["249", "False"]
