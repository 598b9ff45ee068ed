"""Find speech that is both enrolled and tested, under whatever name."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spkid.compute import Array
from spkid.corpus import Clip, Corpus
from spkid.errors import SpkidError, first_few
from spkid.harness.protocol import Split

TOUCH = 0.0105  # seconds by which segments may overlap through the rounding of their times


def fingerprint(values: Array) -> bytes | None:
    """Equal for equal samples or embeddings. Digital silence has none: it gives nothing away."""
    if values.min() == values.max():
        return None
    return hashlib.sha1(np.ascontiguousarray(values).data, usedforsecurity=False).digest()


def audit(corpus: Corpus, split: Split, fingerprints: Sequence[bytes | None]) -> Split:
    """Refuse a given split that tests enrolled speech. From one of ours, withdraw those tests."""
    enrolled = {fingerprints[row]: row for row in np.flatnonzero(split.is_train).tolist()}
    enrolled.pop(None, None)
    leaks = _overlaps(corpus, split)
    for row in np.flatnonzero(split.is_test).tolist():
        if fingerprints[row] in enrolled:
            leaks[row] = enrolled[fingerprints[row]]
    if not leaks:
        return split
    is_test = split.is_test.copy()
    is_test[list(leaks)] = False
    pairs = (f"{corpus.utterances[a].id} (as {corpus.utterances[b].id})" for a, b in leaks.items())
    found = f"{len(leaks):,} test utterances repeat or overlap enrolment speech"
    if split.kind == "given" or not is_test.any():
        raise SpkidError(f"{corpus.name}: {found}: {first_few(pairs, 3)}; remove them")
    return replace(
        split, is_test=is_test, warnings=[*split.warnings, f"{found}, and are left out."]
    )


def _overlaps(corpus: Corpus, split: Split) -> dict[int, int]:
    """For each test segment that overlaps an enrolled one of the same channel, that one."""
    clips = {row: u.sound for row, u in enumerate(corpus.utterances) if isinstance(u.sound, Clip)}
    files = {path: path.resolve() for path in {clip.path for clip in clips.values()}}
    by_file = defaultdict(list)
    for row in sorted(clips, key=lambda row: clips[row].start):
        by_file[files[clips[row].path]].append(row)
    leaks = {}
    for rows in by_file.values():
        sounding: list[int] = []
        for row in rows:
            clip = clips[row]
            sounding = [r for r in sounding if (clips[r].end or np.inf) > clip.start + TOUCH]
            for other in sounding:
                apart = {clip.channel, clips[other].channel} - {None}
                if split.is_test[row] != split.is_test[other] and len(apart) < 2:
                    test, train = (row, other) if split.is_test[row] else (other, row)
                    leaks[test] = train
            sounding.append(row)
    return leaks
