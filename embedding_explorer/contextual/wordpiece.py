"""Learning a WordPiece vocabulary that is the same on every run."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
from tokenizers import BertWordPieceTokenizer

from embedding_explorer.core.arrays import blocks, count_ids
from embedding_explorer.text.tokens import Tokens

SPECIAL_PIECES = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_SAMPLE = 1_500_000  # words


def learn_pieces(chunks: Tokens, size: int, keep_case: bool) -> list[str]:
    sample = chunks.ids[:: 1 + len(chunks.ids) // _SAMPLE]
    tokenizer = BertWordPieceTokenizer(lowercase=not keep_case, strip_accents=False)
    counts = count_ids(sample, len(chunks.words))
    used = np.flatnonzero(counts)
    letters: Counter[str] = Counter()
    inner: set[str] = set()
    for count in np.unique(counts[used]):
        alike = used[counts[used] == count]
        for block in blocks(len(alike), 1000):
            text = tokenizer.normalize(chunks.words.gather(alike[block]).str.join(" ").item())
            words = [word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text)]
            letters.update({letter: times * count for letter, times in Counter("".join(words)).items()})
            inner.update("".join(word[1:] for word in words))
    alphabet = sorted(letters, key=lambda letter: (-letters[letter], letter))[: size // 2]
    # The trainer settles ties by the order of a hash table, unless it is given every letter beforehand.
    tokenizer.train_from_iterator(
        (chunks.words.gather(sample[block]).str.join(" ").item() for block in blocks(len(sample), 5000)),
        size,
        min_frequency=2,
        limit_alphabet=len(alphabet),
        initial_alphabet=alphabet,
        special_tokens=[*SPECIAL_PIECES, *(f"##{letter}" for letter in alphabet if letter in inner)],
        show_progress=False,
    )
    return [*SPECIAL_PIECES, *sorted(set(tokenizer.get_vocab()) - set(SPECIAL_PIECES))]


def write_tokenizer(pieces: list[str], keep_case: bool, length: int, folder: Path) -> None:
    """In the form that transformers loads."""
    (folder / "vocab.txt").write_bytes("\n".join([*pieces, ""]).encode())
    config = {
        "tokenizer_class": "BertTokenizer",
        "do_lower_case": not keep_case,
        "strip_accents": False,
        "model_max_length": length,
    }
    (folder / "tokenizer_config.json").write_bytes(json.dumps(config).encode())
