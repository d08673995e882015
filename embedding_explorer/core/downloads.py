"""The public data that the app offers, and fetching it. Nothing else in the app uses the network."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from embedding_explorer.core.errors import UserError
from embedding_explorer.core.places import cache_folder
from embedding_explorer.core.progress import Progress


@dataclass(frozen=True)
class Download:
    key: str
    kind: Literal["corpus", "vectors", "test"]
    title: str
    size: int
    licence: str
    url: str
    checksum: str

    @property
    def path(self) -> Path:
        return cache_folder("downloads") / self.url.rsplit("/", 1)[-1]


def _gensim_data(
    key: str, kind: Literal["corpus", "vectors"], title: str, size: int, licence: str, md5: str
) -> Download:
    url = f"https://github.com/RaRe-Technologies/gensim-data/releases/download/{key}/{key}.gz"
    return Download(key, kind, title, size, licence, url, f"md5:{md5}")


def _test_set(file: str, title: str, size: int, licence: str, sha256: str) -> Download:
    folder = "https://raw.githubusercontent.com/piskvorky/gensim/37f90ec121eb7cd401448a947e80953e0c53ccdc"
    return Download(
        Path(file).stem,
        "test",
        title,
        size,
        licence,
        f"{folder}/gensim/test/test_data/{file}",
        f"sha256:{sha256}",
    )


DOWNLOADS = {
    download.key: download
    for download in (
        _gensim_data(
            "text8",
            "corpus",
            "Wikipedia (text8), 17M words",
            33182058,
            "Wikipedia's: CC BY-SA",
            "68799af40b6bda07dfa47a32612e5364",
        ),
        _gensim_data(
            "glove-wiki-gigaword-50",
            "vectors",
            "GloVe, 400,000 words × 50",
            69182535,
            "PDDL",
            "c289bc5d7f2f02c6dc9f2f9b67641813",
        ),
        _gensim_data(
            "glove-wiki-gigaword-100",
            "vectors",
            "GloVe, 400,000 words × 100",
            134300434,
            "PDDL",
            "40ec481866001177b8cd4cb0df92924f",
        ),
        _gensim_data(
            "glove-wiki-gigaword-300",
            "vectors",
            "GloVe, 400,000 words × 300",
            394362229,
            "PDDL",
            "29e9329ac2241937d55b852e8284e89b",
        ),
        _gensim_data(
            "fasttext-wiki-news-subwords-300",
            "vectors",
            "fastText, 999,999 words × 300",
            1005007116,
            "CC BY-SA 3.0",
            "de2bb3a20c46ce65c9c131e1ad9a77af",
        ),
        _gensim_data(
            "word2vec-google-news-300",
            "vectors",
            "Google News, 3,000,000 words × 300",
            1743563840,
            "None stated",
            "a5e5354d40acb95f9ec66d5977d140ef",
        ),
        _test_set(
            "questions-words.txt",
            "19,544 analogies (Mikolov et al.)",
            603955,
            "See its authors",
            "8c29b3332afc46f3fb8be04cb5297bf96f39aa7131272dff57869b4485b22a36",
        ),
        _test_set(
            "wordsim353.tsv",
            "WordSim-353 (Finkelstein et al.)",
            7186,
            "See its authors",
            "f92a022fc2537793a15bc3a8c162ebcd74990e033a228bb6388cb71e4c0b1e1d",
        ),
        _test_set(
            "simlex999.txt",
            "SimLex-999 (Hill et al.)",
            18126,
            "See its authors",
            "d5e0501971478a511430ee880bd0121e94ac701ba86d90544d83e6d2ba3db05d",
        ),
    )
}


def fetch(download: Download, progress: Progress | None = None) -> Path:
    """The file, from the cache if it is there and its checksum is right."""
    import pooch
    import requests

    progress = progress or Progress()
    progress.stage(f"Downloading {download.title}")
    pooch.get_logger().setLevel(logging.ERROR)
    downloader = pooch.HTTPDownloader(_Bar(progress, download.size), chunk_size=1 << 16, timeout=15)
    try:
        pooch.retrieve(
            download.url, download.checksum, download.path.name, download.path.parent, downloader=downloader
        )
    except requests.HTTPError as error:
        raise UserError(f"The server would not send {download.title} ({error}). Try again later.") from error
    except requests.RequestException as error:
        raise UserError(
            f"Could not download {download.title}: "
            "this computer seems to be offline, or the connection broke. "
            "The sample and the starter vectors work without the internet."
        ) from error
    except ValueError as error:
        raise UserError(
            f"{download.title} arrived damaged (its checksum is wrong) and was discarded. Try again."
        ) from error
    except OSError as error:
        raise UserError(f"Cannot store {download.title}: {error.strerror}.") from error
    return download.path


class _Bar:
    """The part of a tqdm bar that Pooch calls."""

    def __init__(self, progress: Progress, size: int) -> None:
        self.progress, self.size, self.done = progress, size, 0

    def update(self, count: int) -> None:
        self.done += count
        self.progress.report(self.done / self.size)

    def reset(self) -> None:
        pass

    close = reset
