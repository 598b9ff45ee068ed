"""TIMIT's standard protocol for phones (Lee and Hon 1989)."""

import re
from dataclasses import replace

from spkid.corpus.fields import SPLITS
from spkid.corpus.model import Corpus

CORE_TEST = frozenset(
    """mdab0 mwbt0 felc0 mtas1 mwew0 fpas0 mjmp0 mlnt0 fpkt0 mlll0 mtls0 fjlm0
    mbpm0 mklt0 fnlp0 mcmj0 mjdh0 fmgd0 mgrt0 mnjm0 fdhc0 mjln0 mpam0 fmld0""".split()  # noqa: SIM905
)
UNSCORED, EDGE = "q", "h#"  # the glottal stop, and the silence at both ends of a sentence
#: Labels that are in neither are the same in all three sets.
TO_48 = {
    **{"ax-h": "ax", "axr": "er", "em": "m", "eng": "ng", "hv": "hh", "nx": "n", "ux": "uw"},
    **dict.fromkeys(("bcl", "dcl", "gcl"), "vcl"),
    **dict.fromkeys(("pcl", "tcl", "kcl"), "cl"),
    **dict.fromkeys((EDGE, "pau"), "sil"),
}
TO_39 = {"ao": "aa", "ax": "ah", "ix": "ih", "el": "l", "en": "n", "zh": "sh"}
TO_39 |= dict.fromkeys(("cl", "vcl", "epi"), "sil")
_PLACE = re.compile(r"(?i)(?:/(train|test))?/dr\d/[fm][a-z]{3}\d/(s[aix])\d+(?:\.\w+)*$")


def is_timit(corpus: Corpus) -> bool:
    """By its files' paths, so also where a manifest or a Kaldi directory lists them."""
    return all(_place(corpus, row) for row in range(len(corpus.utterances)))


def _place(corpus: Corpus, row: int) -> re.Match[str] | None:
    sound = corpus.utterances[row].sound
    span = sound.span() if sound else None
    return _PLACE.search(str(span.recording).replace("\\", "/")) if span else None


def standard_sets(corpus: Corpus) -> tuple[Corpus, str]:
    """The corpus without its SA sentences, split as its folders are; and what the test set is.

    If it has core test speakers, the other test speakers are left out. A list's own split stands.
    """
    kept, is_split = [], any(utterance.split for utterance in corpus.utterances)
    for row, utterance in enumerate(corpus.utterances):
        if (place := _place(corpus, row)) and place[2].lower() != "sa":
            split = SPLITS.get((place[1] or "").lower())
            kept.append(utterance if is_split else replace(utterance, split=split))
    core = {u.speaker.lower() for u in kept if u.split == "test"} & CORE_TEST
    if is_split or not core:
        name = "the corpus's own" if is_split else "all of TEST, which has no core test speaker"
    else:
        kept = [u for u in kept if u.split != "test" or u.speaker.lower() in core]
        name = "the core test set"
        name = name if core == CORE_TEST else f"{len(core)} of the 24 speakers of {name}"
    return replace(corpus, utterances=kept), name
