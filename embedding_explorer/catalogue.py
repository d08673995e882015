"""The table of algorithms, and continuing a model with the one that made it."""

from embedding_explorer.contextual.settings import Bert, Elmo
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.training.algorithm import Algorithm, run
from embedding_explorer.training.baselines import Counts, OneHot
from embedding_explorer.training.glove import GloVe
from embedding_explorer.training.word2vec import Word2Vec
from embedding_explorer.vectors.model import Model

ALGORITHMS: dict[str, type[Algorithm]] = {
    kind.key: kind for kind in (Word2Vec, GloVe, Counts, OneHot, Elmo, Bert)
}


def settings_of(model: Model) -> Algorithm | None:
    """The settings that trained the model, or None if it was read from a vector file."""
    kind = ALGORITHMS.get(model.record.algorithm)
    return kind(**model.record.settings) if kind else None


def train_more(model: Model, corpus: Corpus, epochs: int, progress: Progress | None = None) -> Model:
    """A new model that goes on from this one's weights. The old one is unchanged."""
    settings = settings_of(model)
    if settings is None or not settings.can_continue or not model.weights:
        raise UserError("Only word2vec and GloVe models that were trained here can be trained more.")
    if corpus.fingerprint != model.record.corpus_fingerprint:
        raise UserError(
            f"This model was trained on “{model.record.source}”, and needs that same text to go on."
        )
    longer = type(settings)(**model.record.settings | {"epochs": epochs})
    return run(corpus, longer, progress or Progress(), model, model.record)
