"""The cells of a plain table, as places in its bytes. Lists run to millions of lines."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spkid.compute import Array, blocks, kernel, parallel_map

_CELL, _LINE, _OTHER = 1, 2, 3  # what a byte ends
_BATCH = 1 << 14  # cells at a time
_FEW = 1 << 17  # numbers that Python parses in less time than Arrow takes to import
_LOW = np.uint64(0xFFFFFFFF)


@dataclass(frozen=True)
class Cells:
    """Row r's cell c runs from `edges[c, r]` up to the separator before `edges[c + 1, r]`."""

    data: bytes
    edges: Array

    @classmethod
    def cut(cls, data: bytes, start: int, delimiter: str, width: int, others: bytes) -> Self | None:
        """None if a line is not `width` cells, starts with an empty one, or has any of `others`."""
        data = data.ljust(8, b"\n")
        text, kinds = np.frombuffer(data, np.uint8), np.zeros(256, np.uint8)
        kinds[list(others)], kinds[list(b"\r\n")], kinds[ord(delimiter)] = _OTHER, _LINE, _CELL
        edges = np.empty((width + 1, _lines(text)), np.int32 if len(data) < 2**31 - 1 else np.int64)
        rows = _cut(text, start, kinds, edges)
        return cls(data, edges[:, :rows]) if rows > 0 else None

    def __len__(self) -> int:
        return int(self.edges.shape[1])

    def texts(self, column: int, rows: Array | slice) -> list[str]:
        places = self.edges[column : column + 2, rows].T.tolist()
        return [self.data[start : end - 1].decode().strip() for start, end in places]

    def distinct(self, column: int) -> tuple[list[str], Array]:
        """A column's texts in the order that they first appear, and each row's index in them."""
        words = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=(1,))
        index, firsts = np.empty((2, len(self)), np.int32)
        table, count = np.zeros((2, 2), np.uint64), 0
        for rows in blocks(len(self), _BATCH):
            hashes = np.empty((rows.stop - rows.start, 2), np.uint64)
            if 2 * (count + len(hashes)) > len(table):
                held = table[table[:, 1] > 0]
                table = np.zeros((2 << (count + len(hashes)).bit_length(), 2), np.uint64)
                again = np.empty((2, count), np.int32)
                _number(held[np.argsort(held[:, 1] & _LOW)], table, 0, 0, *again)
            _hash(words, self.edges[column, rows], self.edges[column + 1, rows], hashes)
            count = _number(hashes, table, count, rows.start, index[rows], firsts)
        return self.texts(column, firsts[:count]), index

    def floats(self, column: int) -> Array | None:
        """None unless all are spelt plainly."""
        try:
            return self._few_floats(column) if len(self) <= _FEW else self._many_floats(column)
        except ValueError:
            return None

    def _few_floats(self, column: int) -> Array | None:
        starts, ends = self.edges[column].tolist(), (self.edges[column + 1] - 1).tolist()
        cells = [self.data[start:end] for start, end in zip(starts, ends, strict=True)]
        return None if b"_" in b"".join(cells) else np.fromiter(map(float, cells), float)

    def _many_floats(self, column: int) -> Array:
        import pyarrow as pa  # its parser is fast, and exact

        text, values = np.frombuffer(self.data, np.uint8), np.empty(len(self))

        def parse(rows: slice) -> None:
            starts, nexts = self.edges[column, rows], self.edges[column + 1, rows]
            packed = np.zeros(len(starts) + 1, np.int64), np.empty(np.sum(nexts - starts), np.uint8)
            _pack(text, starts, nexts, *packed)
            strings = pa.LargeStringArray.from_buffers(len(starts), *map(pa.py_buffer, packed))
            values[rows] = np.from_dlpack(strings.cast(pa.float64()))

        parallel_map(parse, blocks(len(self), 4 * _BATCH))
        return values


@kernel
def _lines(text: Array) -> int:
    """At least as many as there are."""
    count = 1
    for at in range(1, len(text)):
        count += ((text[at] == 10) | (text[at] == 13)) & (text[at - 1] != 13)
    return count


@kernel
def _cut(text: Array, at: int, kinds: Array, edges: Array) -> int:
    row, width, size = 0, len(edges) - 1, len(text)
    while at < size:
        if kinds[text[at]] == _LINE:
            at += 1
            continue
        is_comment = text[at] == 35 and at + 1 < size and text[at + 1] == 32
        if is_comment or text[at] == 32 or kinds[text[at]] == _CELL:
            return -1
        edges[0, row] = at
        for column in range(1, width + 1):
            while at < size and not kinds[text[np.uint64(at)]]:
                at += 1
            if (kinds[text[at]] if at < size else _LINE) != (_CELL if column < width else _LINE):
                return -1
            at += 1
            edges[column, row] = at
        row += 1
    return row


@kernel
def _pack(text: Array, starts: Array, nexts: Array, offsets: Array, packed: Array) -> None:
    """Lay the cells end to end, without leading white space."""
    size = 0
    for row in range(len(starts)):
        for at in range(starts[row], nexts[row] - 1):
            packed[size] = text[at]
            size += size > offsets[row] or text[at] > 32
        offsets[row + 1] = size


@kernel
def _number(
    hashes: Array, table: Array, count: int, first: int, index: Array, firsts: Array
) -> int:
    """Look rows up from row `first` on, add the new ones to the table, and count all that it holds.

    Cells are told apart by 96 bits of hash: a billion names collide with a chance of 1e-11. A
    slot of the table holds those bits, and then the cell's number from 1.
    """
    mask = np.uint64(len(table) - 1)
    for row in range(len(hashes)):  # with no branch, so that the cache misses overlap
        slot = hashes[row, 0] & mask
        is_there = (table[slot, 0] == hashes[row, 0]) & ((table[slot, 1] ^ hashes[row, 1]) <= _LOW)
        index[row] = np.int64(table[slot, 1] & _LOW) * is_there - 1
    for row in range(len(hashes)):
        if index[row] >= 0:
            continue
        one, other = hashes[row, 0], hashes[row, 1] & ~_LOW
        slot = one & mask
        while table[slot, 1] and (table[slot, 0] != one or table[slot, 1] & ~_LOW != other):
            slot = (slot + np.uint64(1)) & mask
        if not table[slot, 1]:
            firsts[count] = first + row
            count += 1
            table[slot, 0], table[slot, 1] = one, other | np.uint64(count)
        index[row] = np.int64(table[slot, 1] & _LOW) - 1
    return count


@kernel
def _hash(words: Array, starts: Array, nexts: Array, hashes: Array) -> None:
    """`words` holds the eight bytes from every place."""
    for row in range(len(starts)):
        end = nexts[row] - 1
        one = other = np.uint64(end - starts[row]) * np.uint64(0xD6E8FEB86659FD93)
        for at in range(starts[row], end, 8):
            place = min(at, len(words) - 1)
            word = words[place] >> np.uint64(8 * (at - place))
            word <<= np.uint64(8 * max(0, at + 8 - end))  # without the next cell's bytes
            word ^= word >> np.uint64(32)
            one = (one ^ word) * np.uint64(0x9E3779B97F4A7C15)
            other = (other + word) * np.uint64(0xBF58476D1CE4E5B9)
            one ^= one >> np.uint64(29)
            other ^= other >> np.uint64(31)
        hashes[row, 0], hashes[row, 1] = one, other
