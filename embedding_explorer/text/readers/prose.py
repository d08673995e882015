"""The text of marked-up and laid-out documents, with a blank line between paragraphs."""

import contextlib
import re
import threading
from collections.abc import Iterator

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.sources import DAMAGE, Source, open_zip
from embedding_explorer.core.wording import counted
from embedding_explorer.text.readers.tables import Note

_BLOCKS = (
    "address, article, aside, blockquote, br, caption, dd, div, dt, figcaption, footer, form, h1, h2, h3, "
    "h4, h5, h6, header, hr, li, main, nav, ol, option, p, pre, section, table, td, th, title, tr, ul"
)
_BREAK = "\ue000"  # marks block edges while the source's own white space is collapsed
_WORD_PARTS = ("document", "footnotes", "endnotes")
_PDFIUM = threading.Lock()  # PDFium is not thread-safe


def html_text(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(markup)
    tree.strip_tags(["script", "style", "noscript", "template", "svg"])
    for node in tree.css(_BLOCKS):
        edge = " " if node.tag == "br" else _BREAK
        node.insert_before(edge)
        node.insert_after(edge)
    paragraphs = (" ".join(part.split()) for part in (tree.body.text() if tree.body else "").split(_BREAK))
    return "\n\n".join(filter(None, paragraphs))


def markdown_text(markup: str) -> str:
    from markdown_it import MarkdownIt

    markup = re.sub(r"\A---\n(?:[\w -]+:.*\n)(?:.*\n)*?---\n", "", markup)  # front matter
    return html_text(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markup))


def word_text(source: Source) -> str:
    """The body with its tables, text boxes and tracked insertions, then the footnotes and endnotes."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import qn

    with contextlib.ExitStack() as closing:
        archive = open_zip(source, closing)
        try:
            names = [
                name
                for part in _WORD_PARTS
                for name in archive.namelist()
                if re.fullmatch(rf"word/{part}\d*\.xml", name)
            ]
            parts = [parse_xml(archive.read(name)) for name in names]
        except (*DAMAGE, SyntaxError, RuntimeError) as error:
            raise UserError(f"{source.name} is damaged.") from error
    if not parts:
        raise UserError(f"{source.name} is not a Word document.")
    paragraphs = (
        "".join(
            run.text for run in paragraph.iter(qn("w:r")) if next(run.iterancestors(qn("w:p"))) is paragraph
        )
        for part in parts
        for paragraph in part.iter(qn("w:p"))
        if next(paragraph.iterancestors("{*}Fallback"), None) is None  # a text box is stored twice
    )
    return "\n\n".join(filter(str.strip, paragraphs))


def pdf_text(source: Source, note: Note) -> Iterator[str]:
    import pypdfium2

    data, pages = source.read(), []
    with _PDFIUM:
        try:
            with pypdfium2.PdfDocument(data) as document:
                for number, page in enumerate(document):
                    source.on_read(number / len(document))
                    pages.append(page.get_textpage().get_text_range())
        except pypdfium2.PdfiumError as error:
            raise UserError(f"{source.name} is damaged or locked with a password.") from error
    blank = sum(not page.strip() for page in pages)
    if blank == len(pages):
        raise UserError(f"{source.name} has no text layer, so it is probably a scan. Run OCR on it first.")
    if blank:
        note(f"found no text on {counted(blank, 'page')} of {len(pages):,}", lost=blank > len(pages) / 4)
    # PDFium joins the two lines of a broken word, with a mark of its own or with a space.
    return (re.sub(r"[\x02\ufffe]|(?<=[^\W\d_])- (?=[^\W\d_])", "-\n", page) + "\n" for page in pages)
