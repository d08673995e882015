"""Marking predicted tags against the true ones."""

from collections.abc import Sequence

import numpy as np

from embedding_explorer.analysis.supervised import scores
from embedding_explorer.analysis.supervised.scores import NOTHING, Scores
from embedding_explorer.text.tagged import TaggedText, entities_in

Tags = Sequence[Sequence[str]]


class Marks:
    """Word by word, and as the items that F1 counts."""

    def __init__(self, test: TaggedText, predicted: Tags, of_entities: bool) -> None:
        pairs = [
            (sentence, *pair)
            for sentence, sides in enumerate(zip(test.tags, predicted, strict=True))
            for pair in zip(*sides, strict=True)
        ]
        self.right = np.array([true == found for _, true, found in pairs])
        self.sentences = np.array([pair[0] for pair in pairs])
        items: list[tuple[int, str | None, str | None]] = [] if of_entities else list(pairs)
        for sentence, sides in enumerate(zip(test.tags, predicted, strict=True)) if of_entities else ():
            true, found = ({entity[:2]: entity.kind for entity in entities_in(side)} for side in sides)
            items += [(sentence, true.get(place), found.get(place)) for place in true | found]
        self.of_entities = of_entities
        self.kinds = sorted({kind for item in items for kind in item[1:] if kind})
        numbers: dict[str | None, int] = {None: NOTHING, **{kind: at for at, kind in enumerate(self.kinds)}}
        table = np.array(
            [(sentence, numbers[true], numbers[found]) for sentence, true, found in items], np.int64
        )
        self.owners, self.true, self.predicted = table.reshape(-1, 3).T

    def scores(self, name: str) -> Scores:
        f1 = scores.f1(self.true, self.predicted, self.owners, len(self.kinds), pooled=self.of_entities)
        return Scores(name, scores.accuracy(self.right, self.sentences, copies=False), f1)
