"""What counts as a word, and the one spelling that each is brought to."""

import re
import unicodedata
from collections.abc import Iterator

import polars as pl

from embedding_explorer.core.errors import UserError
from embedding_explorer.text.options import TextOptions

NUMBER, URL, EMAIL = "<number>", "<url>", "<email>"

# Apostrophes, underscores, Hebrew abbreviation marks and the Persian non-joiner bind a word together.
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['_\u05f3\u05f4\u200c][\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*"
_TOKEN = rf"{NUMBER}|{URL}|{EMAIL}|\d+(?:[.,]\d+)+|{_WORD}"
IS_NUMBER = r"^\p{N}+(?:[.,]\p{N}+)*$"
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"
)
# Where there are no spaces, a link ends at the next character of such a script, or at its punctuation.
_URL = rf'(?i)(?-u:\b)(?:(?:https?|ftp)://|www\.)[^\s<>"{UNSPACED}\u3000-\u303f]+'
_NAME = rf"[\w\-&&[^{UNSPACED}]]"
_EMAIL = rf"[{_NAME}.%+]+@{_NAME}+(?:\.{_NAME}+)+"
_UNSPACED = re.compile(UNSPACED)
# The soft hyphen, Arabic tatweel, zero-width and direction marks, variation selectors and the BOM.
_INVISIBLE = "[\u00ad\u0640\u061c\u200b\u200d-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
# The long s, ligatures, presentation and full-width forms, and mathematical letters. NFKC is kept to
# these, because on everything it would turn “Acme™” into “AcmeTM” and respell Thai vowels.
_TYPOGRAPHIC = "[\u017f\u0132\u0133\ufb00-\ufdff\ufe70-\ufefc\uff01-\uffee\U0001d400-\U0001d7ff]+"
_APOSTROPHE = "[\u2018\u2019\u02bc]"
_NEEDS_MENDING = "|".join((_INVISIBLE, _TYPOGRAPHIC, _APOSTROPHE))


def mend(text: str) -> str:
    """Undo what scanners and typesetters do to letters."""
    if text.isascii():
        return text
    text = re.sub(_APOSTROPHE, "'", re.sub(_INVISIBLE, "", text))
    text = re.sub(_TYPOGRAPHIC, lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", text)


def lower(text: str) -> str:
    # Turkish İ lowers to i and a second dot.
    return text.lower().replace("i\u0307", "i")


def folded(typed: str) -> str:
    """A typed word or phrase, as it is looked up when capitals and typography are ignored."""
    return "_".join(lower(mend(typed)).split())


def normalise(word: str, options: TextOptions) -> str:
    word = mend(word)
    return word if options.keep_case else lower(word)


def prepare(texts: pl.Series, options: TextOptions) -> pl.Series:
    """`normalise` for a whole column, with links masked if asked."""
    rows = texts.str.contains(_NEEDS_MENDING).arg_true()
    if len(rows):
        texts = texts.clone().scatter(rows, [mend(text) for text in texts.gather(rows)])
    texts = texts.str.normalize("NFC")
    if options.mask_links:
        texts = texts.str.replace_all(_URL, f" {URL} ").str.replace_all(_EMAIL, f" {EMAIL} ")
    if options.keep_case:
        return texts
    return texts.str.to_lowercase().str.replace_all("i\u0307", "i", literal=True)


def split_words(texts: pl.Series, options: TextOptions) -> pl.Series:
    """A list of words for each text."""
    if options.token_pattern:
        return _match_pattern(texts, options)
    texts = prepare(texts, options)
    if options.pretokenised:
        return texts.str.extract_all(r"\S+")
    rows = texts.str.contains(UNSPACED).arg_true()
    if len(rows):
        texts = texts.scatter(rows, [_add_spaces(text) for text in texts.gather(rows)])
    return texts.str.extract_all(_TOKEN)


def split_text(text: str, options: TextOptions) -> list[str]:
    return split_words(pl.Series([text]), options)[0].to_list()


def split_with_punctuation(text: str) -> list[str]:
    """Words and marks as treebanks have them, with English clitics such as 's and n't apart."""
    text = re.sub(r"(?i)(?<=\w)(n't|'(?:s|re|ve|ll|d|m))\b", r" \1", mend(text))
    marked = pl.Series([_add_spaces(text) if _UNSPACED.search(text) else text])
    return marked.str.extract_all(rf"(?i)'(?:s|re|ve|ll|d|m)\b|{_TOKEN}|\S")[0].to_list()


def _match_pattern(texts: pl.Series, options: TextOptions) -> pl.Series:
    # The text is lowered first, so a pattern written with capitals has to ignore case.
    pattern = f"{options.token_pattern}" if options.keep_case else f"(?i){options.token_pattern}"
    try:
        found = prepare(texts, options).str.extract_all(pattern)
    except pl.exceptions.PolarsError as error:
        reason = re.search(r"^error: (.*)", str(error), re.MULTILINE)
        raise UserError(f"The token pattern is not valid: {reason[1] if reason else error}.") from None
    return found.list.filter(pl.element() != "")


def _add_spaces(text: str) -> str:
    """Break at ICU's word boundaries, but only beside a script that is written without spaces."""
    from icu4py.breakers import WordBreaker

    return "".join(f" {part} " if _UNSPACED.search(part) else part for part in WordBreaker(text, "und"))


def spellings_of(query: str, options: TextOptions | None) -> Iterator[str]:
    """What a typed word may be called in a vocabulary, likeliest first."""
    yield query
    if query.isascii() and query.isalnum() and not (options and options.hides_text):
        yield query.lower()  # the usual case, in which all the other forms are one of these two
        return
    mended = mend(query).strip()
    for word in (mended, lower(mended)):
        yield word
        yield "_".join(word.split())
    if options:
        word = normalise(mended, options)
        for old, new in options.replacements:
            if normalise(old, options) == word:
                yield "_".join(normalise(new, options).split())
        if options.numbers == "mask" and re.fullmatch(r"\d+(?:[.,]\d+)*", word):
            yield NUMBER
    yield lower(mended).replace("-", "_")
