"""The public names, which `embedding_explorer` re-exports, and opening a model of any kind."""

from pathlib import Path

from embedding_explorer.analysis.axes import make_axis, positions_on, relation, similarities
from embedding_explorer.analysis.distortion import neighbours_kept
from embedding_explorer.analysis.encoding import document_vectors, write_document_vectors
from embedding_explorer.analysis.evaluation import evaluate
from embedding_explorer.analysis.intervals import Interval
from embedding_explorer.analysis.layout import Layout, lay_out, layout
from embedding_explorer.analysis.search import SearchIndex
from embedding_explorer.analysis.senses import find_senses
from embedding_explorer.analysis.supervised.classifying import Classifier, train_classifier
from embedding_explorer.analysis.supervised.tagging import Tagger, train_tagger
from embedding_explorer.analysis.test_sets import builtin_analogies, parse_test_set, read_test_set
from embedding_explorer.analysis.trust.comparison import Comparison, compare, compare_models
from embedding_explorer.analysis.trust.debiasing import (
    Debiasing,
    audit_debiasing,
    bias_direction,
    debias,
    gender_debiasing,
)
from embedding_explorer.analysis.trust.periods import train_periods
from embedding_explorer.analysis.trust.provenance import methods_paragraph, python_script
from embedding_explorer.analysis.trust.shared_contexts import shared_contexts
from embedding_explorer.analysis.trust.stability import Ensemble, check_stability
from embedding_explorer.analysis.trust.weat import BiasTest, published_tests, read_bias_test, weat
from embedding_explorer.catalogue import ALGORITHMS, train_more
from embedding_explorer.contextual.hub import names_an_encoder
from embedding_explorer.contextual.models import (
    averaged_over,
    encoder_of,
    open_pretrained,
    save_folder,
)
from embedding_explorer.contextual.settings import Bert, Elmo
from embedding_explorer.core.downloads import DOWNLOADS, fetch
from embedding_explorer.core.errors import Cancelled, UserError
from embedding_explorer.core.files import PathLike
from embedding_explorer.core.progress import Progress
from embedding_explorer.text.check import check_corpus
from embedding_explorer.text.concordance import concordance
from embedding_explorer.text.corpus import Corpus
from embedding_explorer.text.dates import parse_dates
from embedding_explorer.text.locating import Sentence
from embedding_explorer.text.metadata import groups
from embedding_explorer.text.options import RowFilter, TextOptions
from embedding_explorer.text.phrases import find_phrases
from embedding_explorer.text.reading import read_corpus, read_like
from embedding_explorer.text.sample import sample_corpus
from embedding_explorer.text.tagged import TaggedText, read_tagged
from embedding_explorer.text.word_lists import english_stop_words
from embedding_explorer.training.algorithm import Diverged, train
from embedding_explorer.training.baselines import Counts, OneHot
from embedding_explorer.training.contexts import cooccurrence_row, predicted_contexts
from embedding_explorer.training.glove import GloVe
from embedding_explorer.training.word2vec import Word2Vec
from embedding_explorer.vectors.formats.reading import read_vectors
from embedding_explorer.vectors.formats.writing import write_vectors
from embedding_explorer.vectors.model import Model, Record
from embedding_explorer.vectors.starter import starter_model
from embedding_explorer.vectors.word_vectors import Neighbour, UnknownWord, WordVectors
from embedding_explorer.workspace.opening import is_workspace, open_workspace
from embedding_explorer.workspace.saving import save_workspace
from embedding_explorer.workspace.workspace import SUFFIX, Entry, Workspace

__all__ = [
    "ALGORITHMS",
    "DOWNLOADS",
    "Bert",
    "BiasTest",
    "Cancelled",
    "Classifier",
    "Comparison",
    "Corpus",
    "Counts",
    "Debiasing",
    "Diverged",
    "Elmo",
    "Ensemble",
    "Entry",
    "GloVe",
    "Interval",
    "Layout",
    "Model",
    "Neighbour",
    "OneHot",
    "Progress",
    "Record",
    "RowFilter",
    "SearchIndex",
    "Sentence",
    "TaggedText",
    "Tagger",
    "TextOptions",
    "UnknownWord",
    "UserError",
    "Word2Vec",
    "WordVectors",
    "Workspace",
    "audit_debiasing",
    "averaged_over",
    "bias_direction",
    "builtin_analogies",
    "check_corpus",
    "check_stability",
    "compare",
    "compare_models",
    "concordance",
    "cooccurrence_row",
    "debias",
    "document_vectors",
    "encoder_of",
    "english_stop_words",
    "evaluate",
    "fetch",
    "find_phrases",
    "find_senses",
    "gender_debiasing",
    "groups",
    "lay_out",
    "layout",
    "make_axis",
    "methods_paragraph",
    "neighbours_kept",
    "open_model",
    "open_pretrained",
    "open_workspace",
    "parse_dates",
    "parse_test_set",
    "positions_on",
    "predicted_contexts",
    "published_tests",
    "python_script",
    "read_bias_test",
    "read_corpus",
    "read_like",
    "read_tagged",
    "read_test_set",
    "read_vectors",
    "relation",
    "sample_corpus",
    "save_model",
    "save_workspace",
    "shared_contexts",
    "similarities",
    "starter_model",
    "train",
    "train_classifier",
    "train_more",
    "train_periods",
    "train_tagger",
    "weat",
    "write_document_vectors",
    "write_vectors",
]


def open_model(
    path: PathLike,
    *,
    name: str | None = None,
    limit: int | None = None,
    labels: PathLike | None = None,
    with_text: bool = False,
    download: bool = False,
    progress: Progress | None = None,
) -> Entry:
    """A vector file, an encoder's folder, or a workspace's model: `name`, or else the current one.

    With `download`, `path` may also be a Hugging Face name.
    """
    if names_an_encoder(str(path)) and (download or Path(path).is_dir()):
        model = open_pretrained(path, progress)
        return Entry(model.record.source, model)
    if is_workspace(path):
        if limit is not None:
            raise UserError("A workspace opens whole. Only a vector file can be cut to its first words.")
        return open_workspace(path, progress, with_text=with_text).entry(name)
    vectors = read_vectors(path, limit=limit, labels=labels, progress=progress)
    return Entry(
        Path(path).name,
        Model(vectors, Record(source=Path(path).name, path=str(Path(path).absolute()), limit=limit)),
    )


def save_model(
    entry: Entry, path: PathLike, *, format: str | None = None, progress: Progress | None = None
) -> list[str]:
    """A workspace (`.eex`), BERT's folder (no ending), or else a vector file. Returns notices."""
    if not Path(path).suffix and format is None and entry.model.network:
        save_folder(entry.model, path)
        return []
    if Path(path).suffix.lower() != SUFFIX:
        return write_vectors(entry.model.vectors, path, format=format, progress=progress)
    save_workspace(Workspace((entry,), (entry.corpus,) if entry.corpus else ()), path, progress)
    return []
