"""Number the distinct texts in a column of millions."""

from typing import Any

import numpy as np
import pyarrow as pa

from spkid.compute import Array, kernel

FEW = 5000  # distinct texts, which Arrow's own table keeps within the cache


def distinct(column: Any) -> tuple[list[str], Array]:
    """An Arrow column's texts in the order that they first appear, and each row's index in them.

    Many long names are numbered several times faster by their 128-bit fingerprints.
    """
    if column.num_chunks > 1 and len(column.chunk(0).unique()) > FEW:
        prints = np.empty((2, len(column)), np.uint64)
        ends = np.cumsum([len(chunk) for chunk in column.chunks])
        for chunk, end in zip(column.chunks, ends, strict=True):
            if len(chunk):
                _fingerprint(*_words(chunk), *prints[:, end - len(chunk) : end])
        index = np.from_dlpack(
            _arrow(pa.uint64(), prints[0], len(column)).dictionary_encode().indices
        )
        is_new = np.diff(np.maximum.accumulate(index), prepend=np.int32(-1)) > 0
        if np.array_equal(prints[1][is_new][index], prints[1]):
            bits = np.packbits(is_new, bitorder="little")
            return column.filter(_arrow(pa.bool_(), bits, len(column))).to_pylist(), index
    chunks = column.dictionary_encode().chunks
    index = np.concatenate([np.from_dlpack(chunk.indices) for chunk in chunks])
    return chunks[-1].dictionary.to_pylist(), index


def _arrow(kind: Any, values: Array, length: int) -> Any:
    """Unlike `pyarrow.array`, this does not import pandas."""
    return pa.Array.from_buffers(kind, length, [None, pa.py_buffer(values)])


def _words(chunk: Any) -> tuple[Array, Array]:
    """Where each text starts, and the eight bytes from every place."""
    _, starts, data = chunk.buffers()
    padded = data.to_pybytes() + bytes(8)
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    return np.frombuffer(starts, np.int32, len(chunk) + 1, 4 * chunk.offset), words


@kernel
def _fingerprint(starts: Array, words: Array, ones: Array, others: Array) -> None:
    for row in range(len(ones)):
        end = starts[row + 1]
        one = other = np.uint64(end - starts[row]) * np.uint64(0xD6E8FEB86659FD93)
        for at in range(starts[row], end, 8):
            word = words[at] << np.uint64(8 * max(0, at + 8 - end))  # without the next text's bytes
            word ^= word >> np.uint64(32)
            one = (one ^ word) * np.uint64(0x9E3779B97F4A7C15)
            other = (other + word) * np.uint64(0xBF58476D1CE4E5B9)
            one ^= one >> np.uint64(29)
            other ^= other >> np.uint64(31)
        ones[row], others[row] = one, other
