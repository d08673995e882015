"""BM25, the keyword baseline (Robertson and Zaragoza 2009), with Lucene's inverse document frequency."""

import threading

import numpy as np

from embedding_explorer.core.arrays import Floats, Ints, blocks
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.word_lists import english_stop_words

_SATURATION, _LENGTH_WEIGHT = 1.5, 0.75  # k1 and b
_OTHER_FORM = 0.5  # of a use. Stems also join words such as “imported” and “important”
_ENGLISH_SHARE = 0.25  # of tokens that are English stop words. English prose has nearly half


class KeywordIndex:
    """In English text, words match by their stems, and a query's stop words are ignored."""

    def __init__(self, corpus: Corpus) -> None:
        import Stemmer
        from scipy.sparse import csr_array

        self.corpus, stop_words = corpus, frozenset(english_stop_words())
        dull = sum(int(corpus.counts[corpus.index[word]]) for word in stop_words if word in corpus.index)
        english = dull >= _ENGLISH_SHARE * len(corpus.tokens)
        self.stop_words = stop_words if english else frozenset()
        self._stemmer, self._stemming = Stemmer.Stemmer("english", 0) if english else None, threading.Lock()
        self._terms: dict[str, int] = {}
        self.term_of_word: Ints = np.zeros(len(corpus.words), np.int32)
        for block in blocks(len(corpus.words), 10_000):
            stems = self._stems(list(corpus.words[block]))
            self.term_of_word[block] = [self._terms.setdefault(stem, len(self._terms)) for stem in stems]
        lengths, shape = np.diff(corpus.document_starts), (len(corpus.source), len(corpus.words))
        cells = (
            np.ones(len(corpus.tokens), np.float32),
            corpus.tokens,
            corpus.document_starts,
        )
        self._counts = csr_array(cells, shape).tocsc()
        self._counts.sum_duplicates()
        relative = lengths / max(lengths.mean(), 1e-9)
        self._damping = (_SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative)).astype(np.float32)

    def _stems(self, words: list[str]) -> list[str]:
        with self._stemming:
            return self._stemmer.stemWords(words) if self._stemmer else words

    def term(self, word: str) -> int | None:
        return self._terms.get(self._stems([word])[0])

    def telling(self, words: list[str]) -> list[str]:
        return [word for word in words if word not in self.stop_words] or words

    def scores(self, words: list[str]) -> Floats:
        counts, total = self._counts, np.zeros(len(self._damping), np.float32)
        for word in words:
            if (term := self.term(word)) is None:
                continue
            times = np.zeros_like(total)
            for form in np.flatnonzero(self.term_of_word == term).tolist():
                cells = slice(*counts.indptr[form : form + 2])
                worth = 1 if self.corpus.words[form] == word else _OTHER_FORM
                times[counts.indices[cells]] += worth * counts.data[cells]
            found = np.count_nonzero(times)
            total += (
                np.float32(np.log(1 + (len(total) - found + 0.5) / (found + 0.5)))
                * times
                / (times + self._damping)
            )
        return total
