"""Ranking a corpus's passages against a query: by meaning, by keywords, or by both."""

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from embedding_explorer.analysis.encoding import Encoding, by_document, encode
from embedding_explorer.analysis.keywords import KeywordIndex
from embedding_explorer.contextual.models import encoder_of
from embedding_explorer.core.arrays import Floats, largest, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.core.settings import require_one_of
from embedding_explorer.core.wording import listed, quoted
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.excerpts import excerpts_of
from embedding_explorer.text.spelling import split_text
from embedding_explorer.vectors.model import Model
from embedding_explorer.vectors.word_vectors import WordVectors

MODES = {"both": "Meaning and keywords", "meaning": "Meaning", "keywords": "Keywords"}
_PASSAGES_FOR_A_COMMON_DIRECTION = 100
_RELATED_COSINE, _MOST_RELATED = 0.5, 3


class Hit(NamedTuple):
    document: int
    score: float
    text: str
    matched: tuple[str, ...]  # its words that the query has too
    related: tuple[str, ...]  # its words that the model puts near one of the query's
    keyword_rank: int | None  # where BM25 alone puts it, from 1
    passage: int


@dataclass(frozen=True)
class Results:
    hits: tuple[Hit, ...]
    notes: tuple[str, ...]


class _Meanings:
    """Cosines with passages.

    Unless the model was trained to compare texts, what they all share is removed.
    """

    def __init__(self, model: Model, encoding: Encoding) -> None:
        self.model, self.encoder, self.matrix = model, encoder_of(model, encoding.weighting), encoding.matrix
        self.common = np.zeros(self.matrix.shape[1], np.float32)
        sample = self.matrix[:: max(1, len(self.matrix) // 20_000)]
        if self.encoder.has_common_direction and len(sample) >= _PASSAGES_FOR_A_COMMON_DIRECTION:
            strengths, directions = np.linalg.eigh((sample.T @ sample).astype(np.float64))
            # A first direction that does not stand out is a topic. One that holds everything leaves nothing.
            if np.quantile(np.abs(sample @ directions[:, -1]), 0.99) < 0.999 and strengths[
                -1
            ] > 2 * strengths[:-1].max(initial=0):
                self.common = directions[:, -1].astype(np.float32)
        left = np.einsum("ij,ij->i", self.matrix, self.matrix) - (self.matrix @ self.common) ** 2
        self.known = left > 1e-6
        self._scales = np.where(self.known, left, np.inf) ** -0.5

    def without_common(self, vectors: Floats) -> Floats:
        return (
            unit_rows(vectors - np.outer(vectors @ self.common, self.common))
            if self.common.any()
            else vectors
        )

    def cosines(self, vector: Floats) -> Floats | None:
        direction = self.without_common(vector[None])[0]
        return self.matrix @ direction * self._scales if direction.any() and self.known.any() else None


class SearchIndex:
    """Searches by keywords as soon as it is made. `using` adds a model, for meaning."""

    def __init__(self, corpus: Corpus, progress: Progress | None = None) -> None:
        progress = progress or Progress()
        corpus.require_words()
        progress.stage("Indexing the text")
        self.corpus, self.excerpts = corpus, excerpts_of(corpus, progress)
        self._keywords = KeywordIndex(self.excerpts.words)
        self.encoding: Encoding | None = None
        self._meanings: _Meanings | None = None

    def using(
        self,
        model: Model,
        *,
        weighting: str = "sif",
        earlier: tuple[Encoding, ...] = (),
        progress: Progress | None = None,
    ) -> "SearchIndex":
        """The index with its passages encoded. `earlier` is the model's saved encodings, to spare work."""
        result = copy.copy(self)
        result.encoding = encode(self.excerpts, model, weighting, earlier, progress or Progress())
        result._meanings = _Meanings(model, result.encoding)
        return result

    @property
    def has_short_documents(self) -> bool:
        return len(self.excerpts) < 3 * len(self.excerpts.firsts)

    def document_vectors(self, *, for_a_map: bool = False) -> Floats:
        meanings = self._require_meanings()
        vectors = by_document(self.excerpts, meanings.matrix)
        return meanings.without_common(vectors) if for_a_map else vectors

    def passage_vectors(self) -> Floats:
        return self._require_meanings().without_common(self._require_meanings().matrix)

    def search(
        self,
        query: str,
        k: int = 10,
        mode: str = "both",
        *,
        one_each: bool | None = None,
        unfinished: bool = False,
    ) -> Results:
        """`one_each` keeps only each document's best passage, which is the default where documents are short.

        With `unfinished`, a last word that is not in the text stands for the commonest that begins with it.
        """
        require_one_of("The mode", mode, MODES)
        words, notes = self._words_of(query), []
        if unfinished and words and query[-1].isalnum() and (whole := self._completed(words[-1])):
            notes.append(f"Took {quoted(words[-1])} as the start of {quoted(whole)}.")
            query, words = query + whole[len(words[-1]) :], [*words[:-1], whole]
        if not query.strip():
            raise UserError("Type a word or a question to search for.")
        vector = (
            None
            if mode == "keywords"
            else self._require_meanings().encoder.encode_texts([query], Progress())[0]
        )
        return self._ranked(words, vector, k, mode, one_each, notes)

    def more_like(
        self, passage: int, k: int = 10, mode: str = "both", *, one_each: bool | None = None
    ) -> Results:
        """With a hit's `passage` as the query. Only one passage for each document means none from its own."""
        vector = None if mode == "keywords" else self._require_meanings().matrix[passage]
        words = list(dict.fromkeys(self.excerpts.words_of(passage)))
        return self._ranked(words, vector, k, mode, one_each, [], passage)

    def _require_meanings(self) -> _Meanings:
        if self._meanings is None:
            raise UserError("Searching by meaning needs a model. Give one, or search by keywords.")
        return self._meanings

    def _words_of(self, query: str) -> list[str]:
        if self.corpus.options.hides_text:
            typed = Corpus.from_texts([query], self.excerpts.options)
            return [typed.words[token] for token in typed.tokens]
        return split_text(query, self.excerpts.options)

    def _completed(self, word: str) -> str | None:
        if self._keywords.term(word) is not None or (self._meanings and word in self._meanings.model.vectors):
            return None
        return next((each for each in self.excerpts.words.words[:100_000] if each.startswith(word)), None)

    def _ranked(
        self,
        words: list[str],
        vector: Floats | None,
        k: int,
        mode: str,
        one_each: bool | None,
        notes: list[str],
        source: int | None = None,
    ) -> Results:
        if k < 1:
            raise UserError(f"Ask for at least one passage, not {k}.")
        words = self._keywords.telling(words)
        terms = [term for word in words if (term := self._keywords.term(word)) is not None]
        absent = list(dict.fromkeys(word for word in words if self._keywords.term(word) is None))
        keywords = self._keywords.scores(words)
        cosines = None if vector is None else self._require_meanings().cosines(vector)
        if cosines is None and not (terms and mode != "meaning"):
            where = {"both": "the text or the model", "meaning": "the model", "keywords": "the text"}[mode]
            raise UserError(f"No word of the query is known to {where}{': ' * bool(words)}{listed(words)}.")
        if absent:
            notes.append(
                f"Not in the text: {listed(absent)}."
                + " These are only the nearest in meaning." * (not terms)
            )
        baseline = np.where(keywords > 0, keywords, -np.inf)
        if cosines is None:
            scores = baseline.copy()
            notes += ["The model knows none of these words, so only keywords count."] * (mode == "both")
        else:
            scores = cosines if mode == "meaning" else _standard(cosines) + _standard(keywords)
            scores[~self._require_meanings().known & ((keywords == 0) | (mode == "meaning"))] = -np.inf
        one_each = self.has_short_documents if one_each is None else one_each
        if source is not None:
            own = self.excerpts.documents == self.excerpts.documents[source] if one_each else source
            scores[own] = baseline[own] = -np.inf
        passages, ranks = self._best(scores, baseline, k, one_each)
        related = self._related_words(words, passages) if cosines is not None and source is None else {}
        hits = (
            self._hit(at, float(scores[at]), rank, terms, related)
            for at, rank in zip(passages, ranks, strict=True)
        )
        return Results(tuple(hits), tuple(notes))

    def _best(
        self, scores: Floats, baseline: Floats, k: int, one_each: bool
    ) -> tuple[list[int], list[int | None]]:
        """The best passages, and the rank that the baseline gives each, or its document."""
        if one_each and len(starts := self.excerpts.firsts) < len(scores):
            chosen = largest(np.maximum.reduceat(scores, starts), k)
            baseline = np.maximum.reduceat(baseline, starts)
            edges = np.append(starts, len(scores))
            passages = [int(edges[at] + scores[edges[at] : edges[at + 1]].argmax()) for at in chosen]
        else:
            passages = (chosen := largest(scores, k)).tolist()
        found = np.sort(baseline[baseline > 0])
        ranks = len(found) + 1 - np.searchsorted(found, baseline[chosen], side="right")
        return passages, [
            int(rank) if baseline[at] > 0 else None for at, rank in zip(chosen, ranks, strict=True)
        ]

    def _related_words(self, query: list[str], passages: list[int]) -> dict[int, float]:
        """The passages' words that are near one of the query's, with their cosines."""
        vectors: WordVectors = self._require_meanings().model.vectors
        names = self.excerpts.words.words
        present = {token for passage in passages for token in self.excerpts.tokens_of(passage).tolist()}
        rows = {
            token: row
            for token in present
            if names[token] not in self._keywords.stop_words
            and (row := vectors.folded_index.get(names[token])) is not None
        }
        asked = unit_rows(vectors.matrix[vectors.rows_of(query[:50])])
        cosines = (unit_rows(vectors.matrix[list(rows.values())]) @ asked.T).max(axis=1, initial=0)
        return {
            token: cosine
            for token, cosine in zip(rows, cosines.tolist(), strict=True)
            if cosine >= _RELATED_COSINE
        }

    def _hit(
        self, passage: int, score: float, rank: int | None, terms: list[int], related: dict[int, float]
    ) -> Hit:
        names, tokens = self.excerpts.words.words, self.excerpts.tokens_of(passage)
        matched = dict.fromkeys(tokens[np.isin(self._keywords.term_of_word[tokens], terms)].tolist())
        near = sorted(
            (related.keys() & tokens.tolist()) - matched.keys(), key=lambda token: (-related[token], token)
        )
        return Hit(
            int(self.excerpts.documents[passage]),
            score,
            self.excerpts.text(passage),
            tuple(names[token] for token in matched),
            tuple(names[token] for token in near[:_MOST_RELATED]),
            rank,
            passage,
        )


def _standard(scores: Floats) -> Floats:
    return (scores - scores.mean()) / max(float(scores.std()), 1e-9)
