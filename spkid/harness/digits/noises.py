"""Noises that training may know, and noises that it may not."""

from pathlib import Path
from typing import NamedTuple, Self

from spkid.corpus.degrade import Noise, open_noise
from spkid.errors import SpkidError, first_few

SHORTEST = 1.0  # seconds of a seen recording, so that a half holds some windows


class Noises(NamedTuple):
    """Each `Noise` is one recording, or a part of one."""

    known: list[Noise]  #: for the dictionary and for multi-condition training
    tested: dict[str, list[Noise]]  #: by the name of the condition

    @classmethod
    def open(cls, folder: Path, each: bool, held_out: bool) -> Self:
        """A seen recording's first half is known, and its second tested.

        With `held_out`, the first half is itself so divided, and no other noise is heard.
        """
        inner = {child.name.lower(): child for child in sorted(folder.glob("*/"))}
        if "seen" not in inner:
            raise SpkidError(
                f"noise: {folder} has no folder seen/; put there the noises that training may "
                "know, and any others in unseen/"
            )
        seen = open_noise(inner["seen"]).each()
        unseen = open_noise(inner["unseen"]).each() if "unseen" in inner else []
        if both := [n.name for n in unseen if n.digest in {other.digest for other in seen}]:
            raise SpkidError(f"noise: unseen/ repeats recordings of seen/: {first_few(both)}")
        if short := [noise.name for noise in seen if noise.recordings[0].seconds < SHORTEST]:
            raise SpkidError(
                f"noise: seen recordings are split in time, and so need {SHORTEST:g} s or more: "
                + first_few(short)
            )
        if held_out:
            seen, unseen = [noise.halves()[0] for noise in seen], []
        known, later = map(list, zip(*(noise.halves() for noise in seen), strict=True))
        if not each:
            return cls(known, {"seen": later} | ({"unseen": unseen} if unseen else {}))
        tested = {noise.name: [noise] for noise in later + unseen}
        if len(tested) < len(later + unseen) or "clean" in tested:
            raise SpkidError("noise: each recording needs a name of its own, other than clean")
        return cls(known, tested)
