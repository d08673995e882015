"""Turning a command's arguments into a corpus, a model or settings, and telling the user what was done."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import embedding_explorer as ee
from embedding_explorer.catalogue import ALGORITHMS
from embedding_explorer.cli.options import text_options
from embedding_explorer.cli.reporting import tell, watched
from embedding_explorer.contextual import hub
from embedding_explorer.core.errors import UserError
from embedding_explorer.core.settings import described, require_one_of
from embedding_explorer.core.wording import byte_size
from embedding_explorer.text.documents import Finding
from embedding_explorer.training.algorithm import Algorithm
from embedding_explorer.vectors.formats.reading import looks_like_vectors
from embedding_explorer.workspace.opening import is_workspace


def report_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        details = [f"  {detail}" for detail in finding.details[:20]] if finding.level == "warning" else []
        more = [f"  and {len(finding.details) - 20:,} more"] * (
            len(details) < len(finding.details) and bool(details)
        )
        tell([f"{finding.level.capitalize()}: {finding.message}", *details, *more])


def read_text(
    paths: list[Path], reading: dict[str, Any], progress: ee.Progress, *, quiet: bool = False
) -> ee.Corpus:
    """`quiet` is for commands that go on to report the whole corpus check."""
    corpus = ee.read_corpus(*paths, options=text_options(reading), progress=progress)
    corpus.require_words()
    report_findings(() if quiet else corpus.source.findings)
    return corpus


def holds_a_model(path: Path) -> bool:
    return path.is_file() and (is_workspace(path) or looks_like_vectors(path))


def open_file(path: Path, opening: dict[str, Any], *, with_text: bool = False) -> ee.Entry:
    with watched() as progress:
        entry = ee.open_model(path, **opening, with_text=with_text, progress=progress)
    tell(entry.model.vectors.notices)
    return entry


def announce_download(name: str) -> None:
    if hub.names_an_encoder(name) and (size := hub.download_size(name)):
        tell([f"Downloading {name} from Hugging Face: {byte_size(size)}."])


def open_using(name: str, progress: ee.Progress) -> ee.Entry:
    announce_download(name)
    entry = ee.open_model(name, download=True, progress=progress)
    tell(entry.model.vectors.notices)
    return entry


def chosen_settings(algorithm: str, given: dict[str, Any]) -> Algorithm:
    require_one_of("The algorithm", algorithm, ALGORITHMS)
    if unknown := [name for name in given if name not in described(ALGORITHMS[algorithm])]:
        raise UserError(f"--{unknown[0].replace('_', '-')} does not apply to {algorithm}.")
    return ALGORITHMS[algorithm](**given)
