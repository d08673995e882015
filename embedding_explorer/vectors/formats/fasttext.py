"""fastText's `.bin` models, with the n-gram rows that give vectors to unseen words."""

import io
import struct

import numpy as np

from embedding_explorer.core import limits
from embedding_explorer.core.arrays import offsets, ranges
from embedding_explorer.core.errors import UserError
from embedding_explorer.vectors.formats.rows import ReadRows, check_dim

MAGIC = struct.pack("<i", 793712314)
_SUPERVISED = 3


def read_fasttext(stream: io.BufferedReader, name: str, limit: int | None) -> ReadRows:
    from embedding_explorer.vectors.subwords import Subwords, mean_with_ngrams, ngram_buckets

    damaged = UserError(f"{name} is a fastText model that is damaged or cut short.")

    def take(size: int) -> bytearray:
        """Grows only as bytes arrive, so that a false size allocates nothing."""
        data = bytearray()
        while len(data) < size:
            if not (more := stream.read(min(size - len(data), 1 << 24))):
                raise damaged
            data += more
        return data

    def unpack(layout: str) -> tuple[int, ...]:
        return struct.unpack("<" + layout, take(struct.calcsize("<" + layout)))

    _, version, dim, *_, kind, bucket_count, shortest, longest, _, _ = unpack("14id")
    entries, word_count, _, _, pruned = unpack("3i2q")
    if version > 12:
        raise UserError(f"{name} has fastText format {version}, which is newer than this app knows.")
    if not (0 < word_count <= entries and bucket_count >= 0 and 0 <= shortest <= 100 and 0 <= longest <= 100):
        raise damaged
    check_dim(dim, name)

    words, counts = [], []
    for _ in range(entries):
        word = bytearray()
        while (end := (ahead := stream.peek(1)[:256]).find(0)) < 0:
            word += take(max(1, len(ahead)))
        words.append(bytes(word + take(end + 1)[:-1]))
        counts.append(unpack("qb")[0])
    if pruned >= 0 or unpack("b")[0]:
        raise UserError(f"{name} is a quantised fastText model, which cannot be read. Open its .vec file.")
    if unpack("2q") != (word_count + bucket_count, dim):
        raise damaged
    limits.require_memory(4 * dim * (2 * word_count + bucket_count), f"Opening {name}", "Open its .vec file.")
    matrix = np.frombuffer(take(4 * dim * (word_count + bucket_count)), "<f4").reshape(-1, dim)

    words = words[:word_count][:limit]
    rows = ReadRows(counts=np.array(counts[: len(words)]))
    own, ngrams = matrix[: len(words)], matrix[word_count:]
    # Version 11's classifiers declare n-gram lengths that they never used.
    if bucket_count and longest and not (version == 11 and kind == _SUPERVISED):
        starts, buckets = ngram_buckets(words, shortest, longest, bucket_count)
        lengths = np.diff(starts) * [word != b"</s>" for word in words]
        own = mean_with_ngrams(own, ngrams, offsets(lengths), buckets[ranges(starts[:-1], lengths)])
        every_bucket = np.arange(bucket_count, dtype=np.int32)
        rows.subwords = Subwords(
            shortest, longest, bucket_count, every_bucket, ngrams, np.zeros(dim, np.float32)
        )
    rows.add([rows.decode(word) for word in words], own)
    return rows
