"""Marks that two recordings have in common wherever they hold the same samples.

A landmark is a peak of the waveform, so it stays with its samples however they are trimmed or
padded. It is one 64-bit number: a hash of the samples around the peak, and then its position.
"""

from collections.abc import Sequence

import numpy as np

from spkid.compute import Array, kernel
from spkid.corpus.activity import Activity

POSITION_BITS = 20  # positions wrap around, and their differences still agree
_POSITION = np.uint64(2**POSITION_BITS - 1)
_AROUND = np.array([-31, -24, -17, -11, -6, 0, 5, 12, 18, 25, 31])  # 64ths of a frame
_WORD = 100  # frames
_STEP = 4  # low bits dropped of 16, so that most landmarks survive rounding to 16 bits
_LOWEST = 96 / 2**15  # a smaller peak leaves too few bits to tell recordings apart
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
AGREEING = 2  # landmarks at one lag that prove a copy
COMMON = 64  # what more recordings than this hold is a jingle or a beep


def find(samples: Array, activity: Activity, start: int) -> Array:
    return _landmarks(samples, activity.is_speech, activity.hop, start)


@kernel
def _landmarks(x: Array, is_speech: Array, hop: int, start: int) -> Array:
    # A peak is the highest sample for this far on either side. A single word needs more of them.
    reach = hop if len(is_speech) > _WORD else hop // 2
    marks, count = np.empty(len(x) // reach + 1, np.uint64), 0
    at, stop = reach, min(len(x) - reach, len(is_speech) * hop)
    while at < stop:
        if not is_speech[at // hop]:
            at = (at // hop + 1) * hop
            continue
        peak, after = abs(x[at]), at + 1
        while after <= at + reach and at < stop:
            if abs(x[after]) > peak:
                at, peak = after, abs(x[after])
            after += 1
        is_peak = at < stop and peak >= _LOWEST
        for before in range(at - reach, at):
            is_peak &= abs(x[before]) < peak
        if is_peak:
            mark = np.uint64(0)
            for place in _AROUND:
                value = np.int64(np.floor(x[at + int(place * hop / 64)] * 32768.0 + 8.5)) >> _STEP
                mark = (mark ^ (mark >> np.uint64(29)) ^ np.uint64(value)) * _SCRAMBLE
            marks[count] = (mark & ~_POSITION) | (np.uint64(start + at) & _POSITION)
            count += 1
        at += reach + 1
    return marks[:count].copy()


def pack(marks: Array) -> bytes:
    return bytes(unrepeated(marks, POSITION_BITS).astype("<u8").data)


def unrepeated(marks: Array, position_bits: int) -> Array:
    """An utterance's landmarks, without those that repeat in it, as a tone's do."""
    marks = np.sort(marks)
    is_new = np.ones(len(marks) + 1, bool)
    is_new[1:-1] = (marks[1:] ^ marks[:-1]) >> np.uint64(position_bits) > 0
    return np.asarray(marks[is_new[1:] & is_new[:-1]])


def copies(packed: Sequence[bytes]) -> Array:
    """The (pairs, 2) indices of utterances that hold a stretch of the same samples."""
    marks = np.frombuffer(b"".join(packed), "<u8")
    where = _among(marks, _shared_hashes(marks))
    where = where[np.argsort(marks[where] >> np.uint64(POSITION_BITS), kind="stable")]
    owners = np.searchsorted(np.cumsum([len(own) // 8 for own in packed]), where, "right")
    marks = marks[where]
    owned, owners = np.unique(owners, return_inverse=True)  # fewer, so that a pair fits 44 bits
    matches = [np.zeros(0, np.uint64)]
    for apart in range(1, COMMON):
        first = np.flatnonzero((marks[apart:] ^ marks[:-apart]) <= _POSITION)
        pair = (owners[first] * len(owned) + owners[first + apart]).astype(np.uint64)
        lag = (marks[first + apart] - marks[first]) & _POSITION
        matches.append(pair << np.uint64(POSITION_BITS) | lag)
        if not len(first):
            break
    alike, votes = np.unique(np.concatenate(matches), return_counts=True)
    pairs = np.unique(alike[votes >= AGREEING] >> np.uint64(POSITION_BITS)).astype(np.int64)
    return np.asarray(owned[np.column_stack(np.divmod(pairs, max(len(owned), 1)))])


def _shared_hashes(marks: Array) -> Array:
    """Sorting without the indices is far faster, and shows which few landmarks matter."""
    hashes = marks >> np.uint64(POSITION_BITS)
    hashes.sort()
    shared, repeats = np.unique(hashes[1:][hashes[1:] == hashes[:-1]], return_counts=True)
    return np.asarray(shared[repeats < COMMON])


def _among(marks: Array, hashes: Array) -> Array:
    """Where the marks have one of these sorted hashes."""
    is_likely = np.zeros(2**24, bool)  # by the highest 24 bits
    is_likely[hashes >> np.uint64(40 - POSITION_BITS)] = True
    where = np.flatnonzero(is_likely[marks.view("<u4")[1::2] >> 8])
    own = marks[where] >> np.uint64(POSITION_BITS)
    return np.asarray(where[hashes.take(np.searchsorted(hashes, own), mode="clip") == own])
