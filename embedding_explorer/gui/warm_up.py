"""Loading libraries and compiling kernels on a worker, so that the window never waits for them."""

import functools
import importlib

from embedding_explorer.core.progress import Progress


@functools.cache
def prepare_map() -> None:
    """Everything that painting a scatter needs. Call it on a worker before showing a scene."""
    from embedding_explorer.gui.figures import raster

    raster.warm_up()


def prepare_everything(progress: Progress) -> None:
    """Runs while the user reads the welcome page."""
    prepare_map()
    for module in ("openTSNE", "sklearn.cluster", "embedding_explorer.training.word2vec_run"):
        progress.check()
        importlib.import_module(module)
