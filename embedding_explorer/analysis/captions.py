"""A model and its map in words, for lists and captions."""

from embedding_explorer.analysis.layout import METHODS, Layout
from embedding_explorer.catalogue import settings_of
from embedding_explorer.core.wording import counted, short_count
from embedding_explorer.vectors.model import Model


def describe_settings(model: Model) -> str:
    settings = settings_of(model)
    return (
        settings.summary(model.record.epochs_done or None)
        if settings
        else counted(model.vectors.dim, "dimension")
    )


def describe_measures(model: Model) -> str:
    """How a contextual model did on text that it was not trained on."""
    found = model.record.measures
    if "perplexity" in found:
        return (
            f"Held-out perplexity {found['perplexity']:,.0f}, "
            f"against {found['unigram perplexity']:,.0f} from word counts alone."
        )
    if "held-out loss" not in found:
        return ""
    order = (
        f" Next sentence {found['next-sentence accuracy']:.0%} right."
        if "next-sentence accuracy" in found
        else ""
    )
    return (
        f"Held-out loss {found['held-out loss']:.2f}, "
        f"against {found['unigram loss']:.2f} from counts alone.{order}"
    )


def describe_model(model: Model) -> str:
    record, settings = model.record, settings_of(model)
    debiased = " Debiased." * bool(record.debiasing)
    if settings is None:
        return f"Vectors from {record.source}: {describe_settings(model)}.{debiased}"
    return (
        f"{settings.title}, trained on {record.source} ({short_count(record.tokens)} words): "
        f"{describe_settings(model)}.{debiased}"
    )


def describe_map(model: Model, layout: Layout, shown: int, kept: float | None) -> str:
    """`shown` is how many of the layout's words the figure has."""
    seed = ("" if layout.method == "pca" else f", seed {layout.seed}") + (
        "" if layout.settled else " (unfinished)"
    )
    honesty = "" if kept is None else f" On average it keeps {kept:.0%} of a word's ten nearest neighbours."
    return (
        f"{METHODS[layout.method]} map of {shown:,} of "
        f"{counted(len(model.vectors), 'word')}{seed}.{honesty} {describe_model(model)}"
    )
