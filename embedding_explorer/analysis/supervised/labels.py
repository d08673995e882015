"""Documents with labels, divided into those to learn from and those to be scored on."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from embedding_explorer.analysis.supervised.splitting import FEWEST_TO_TEST, TEST_SHARE, held_out
from embedding_explorer.core.arrays import Bools, Ints, copies_of
from embedding_explorer.core.errors import LimitError, UserError
from embedding_explorer.core.wording import counted, listed, quoted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.metadata import groups
from embedding_explorer.text.options import TextOptions
from embedding_explorer.text.spelling import lower, mend, split_words

MOST_CLASSES = 1000
_MISSING = ("n/a", "#n/a", "nan", "null")
_RARE = 10


@dataclass(frozen=True, eq=False)
class Examples:
    """The training corpus's documents come first, and then any test corpus's."""

    labels: tuple[str, ...]
    known: int  # how many of the labels are trained on. The rest are only in the test file
    classes: Ints  # −1 for no label
    groups: Ints  # the same for copies of a text
    training: Bools
    testing: Bools
    notes: tuple[str, ...]


def label_columns(corpus: Corpus) -> list[str]:
    """The columns that could hold classes, the likeliest first."""
    kinds = {column.name: column.drop_nulls().n_unique() for column in corpus.metadata}
    possible = [
        name for name, count in kinds.items() if 2 <= count <= min(MOST_CLASSES, corpus.document_count / 2)
    ]
    return sorted(
        possible, key=lambda name: not re.search("(?i)label|class|categ|sentiment|intent|topic|folder", name)
    )


def _key(label: str) -> str:
    """Spreadsheets change capitals, and write 1 as 1.0."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(lower(mend(label)).split()))


def _labels_in(corpus: Corpus, column: str) -> list[str | None]:
    if column.strip().casefold() in map(str.casefold, corpus.source.text_columns):
        raise UserError(
            f"The column {quoted(column)} of {corpus.name} was read as its text. Name the column of text."
        )
    try:
        values = groups(corpus.metadata, column).to_list()
    except UserError as error:
        raise UserError(f"{corpus.name}: {error}") from None
    if not any(values) and (others := label_columns(corpus)):
        raise UserError(
            f"{corpus.name} has no labels in {quoted(column)}. "
            f"Name a column of labels, such as {listed(others, 3)}."
        )
    missing = _marks_for_nothing(set(filter(None, values)))
    return [
        value if kept and value not in missing else None
        for value, kept in zip(values, corpus.kept_documents, strict=True)
    ]


def _marks_for_nothing(labels: set[str]) -> set[str]:
    """NA is a label among other short codes such as EU, and so is - beside +."""
    found = {label for label in labels if label.lower() in _MISSING}
    words = labels - found - {"NA", "-", "?"}
    if len(words) >= 2 and "+" not in words and not any(word.isupper() and len(word) <= 4 for word in words):
        return labels - words
    return found


def divide(corpus: Corpus, test: Corpus | None, texts: list[str], column: str, seed: int) -> Examples:
    """`texts` has one for each document of both corpora. Copies are texts with the same words in order."""
    corpora = [corpus, *filter(None, [test])]
    spelt = [label for each in corpora for label in _labels_in(each, column)]
    own = np.arange(len(spelt)) < len(corpus.source)
    kept = np.concatenate([each.kept_documents for each in corpora])
    words = split_words(pl.Series(texts, dtype=pl.String), TextOptions()).list.join(" ")
    copies = copies_of(key or text for key, text in zip(words, texts, strict=True))
    names, notes = _spellings(spelt)
    numbers = {name: at for at, name in enumerate(sorted(set(names.values())))}
    classes = np.array([numbers[names[label]] if label else -1 for label in spelt], np.int64)
    labels, labelled = np.array(list(numbers), object), classes >= 0
    _check_classes(classes[labelled & own], column, labels)
    if missing := int((kept & ~labelled).sum()):
        notes.append(f"Left out {counted(missing, 'document')} with no label, or a mark such as N/A.")
    if any(label.lower().startswith("test/") for label in labels):
        notes.append(
            "Some labels begin with “test/”. To test on that folder, "
            "open the training folder alone, and name the other as the test."
        )
    testing = labelled & ~own
    if test is None:
        testing[labelled] = held_out(classes[labelled], copies[labelled], TEST_SHARE, seed)
    training = labelled & own & ~np.isin(copies, copies[testing])
    if not testing.any():
        raise UserError(
            f"{test.name} has no labelled document to test on."
            if test
            else "There is too little to hold any back for testing. "
            f"A label needs {FEWEST_TO_TEST} different texts."
        )
    sizes = np.bincount(classes[training], minlength=len(labels))
    if np.count_nonzero(sizes) < 2:
        raise UserError(
            "Nearly all the training texts are in the test file too, so there is nothing to learn from."
        )
    notes += _about_copies(
        classes, copies, labelled, int((labelled & own & ~training & ~testing).sum()), test is None
    )
    notes += _about_rare_classes(labels, sizes, np.bincount(classes[testing], minlength=len(labels)))
    order = np.argsort(sizes == 0, kind="stable")
    renumbered = np.append(np.argsort(order), -1)[classes]
    return Examples(
        tuple(labels[order]),
        int(np.count_nonzero(sizes)),
        renumbered,
        copies,
        training,
        testing,
        tuple(notes),
    )


def _spellings(spelt: list[str | None]) -> tuple[dict[str, str], list[str]]:
    """Each label's commonest spelling, and a note if any had several."""
    usual: dict[str, str] = {}
    names = {
        label: usual.setdefault(_key(label), label) for label, _ in Counter(filter(None, spelt)).most_common()
    }
    merged = [label for label, name in names.items() if label != name]
    return names, [f"Counted {listed(merged)} with the same label spelt another way."] * bool(merged)


def _check_classes(classes: Ints, column: str, labels: np.ndarray) -> None:
    present = np.unique(classes)
    if len(present) < 2:
        has = f"only one label, {quoted(labels[present[0]])}" if len(present) else "no labels"
        raise UserError(f"The column {quoted(column)} has {has}. A classifier needs at least two.")
    if len(present) > MOST_CLASSES:
        raise LimitError(
            f"The column {quoted(column)} has {len(present):,} different labels, "
            f"and the limit is {MOST_CLASSES:,}."
        )


def _about_copies(classes: Ints, copies: Ints, labelled: Bools, dropped: int, own_split: bool) -> list[str]:
    distinct = len(np.unique(copies[labelled]))
    pairs = np.unique(copies[labelled] * (classes.max() + 1) + classes[labelled]) // (classes.max() + 1)
    notes = []
    if own_split and (repeats := int(labelled.sum()) - distinct):
        notes.append(f"Kept {counted(repeats, 'duplicate')} on the same side of the split as the original.")
    if dropped:
        notes.append(f"Did not train on {counted(dropped, 'text')} that the test file has too.")
    if torn := int((np.bincount(pairs) > 1).sum()):
        notes.append(f"Found {counted(torn, 'text')} with more than one label.")
    return notes


def _about_rare_classes(labels: np.ndarray, trained: Ints, tested: Ints) -> list[str]:
    kinds = {
        "Only in the test file, so always wrong": trained == 0,
        "Learnt but not scored, for lack of test examples": (tested == 0) & (trained > 0),
        f"Rare, with under {_RARE} training examples, so their scores are unsteady": (tested > 0)
        & (trained > 0)
        & (trained < _RARE),
    }
    return [f"{what}: {listed(labels[which].tolist())}." for what, which in kinds.items() if which.any()]
