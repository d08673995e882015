"""How a tiny ELMo and a tiny BERT see “bank”: worked out now, or without PyTorch as it was recorded."""

import functools
import itertools
import json
from collections.abc import Sequence

import numpy as np

from embedding_explorer.contextual.models import encoder_of
from embedding_explorer.core.arrays import Floats, unit_rows
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.places import resource
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.locating import Sentence, locate_words
from embedding_explorer.text.options import TextOptions
from embedding_explorer.vectors.model import Model

WORD = "bank"
MODELS_FILE, RECORDING_FILE = "lessons/contextual.eex", "lessons/recorded.json"
SENTENCES = (
    "the rich bank lends gold",
    "the city bank counts money",
    "the busy bank pays coins",
    "the muddy bank hides frogs",
    "the grassy bank shelters ducks",
    "the steep bank feeds reeds",
)


def cosines(model: Model, texts: Sequence[str]) -> Floats:
    """(layer, use, use), between the uses of the word. The sentences' mean vector is taken away first."""
    located, encoder = locate_words(texts, TextOptions()), encoder_of(model)
    words, places = [each.word for own in located for each in own], np.cumsum([0, *map(len, located)])
    if not all(WORD in words[start:stop] for start, stop in itertools.pairwise(places)):
        raise UserError(f"Put the word “{WORD}” in your sentence.")
    sentences = list(map(Sentence.of_located, texts, located))
    states = encoder.encode_words(sentences, range(encoder.layer_count), Progress())
    uses = (
        unit_rows((layer - layer.mean(axis=0))[[words.index(WORD, start) for start in places[:-1]]])
        for layer in states
    )
    return np.array([each @ each.T for each in uses])


@functools.cache
def recorded() -> dict[str, Floats]:
    return {
        name: np.array(values) for name, values in json.loads(resource(RECORDING_FILE).read_bytes()).items()
    }
