"""NIST SRE10 as it is distributed: audio under data/, with lists in train/, trials/ and keys/."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from spkid.corpus.audio import Clip
from spkid.corpus.folders import audio_files
from spkid.corpus.model import Corpus, Split, Utterance
from spkid.corpus.trials import read_trials
from spkid.errors import SpkidError, first_few

KEY, INDEX = ".trialkey.csv", ".ndx"
_USUAL = ("core-core", "coreext-coreext")


def lists_in(root: Path) -> list[Path]:
    """A folder's trial keys, and the indices that have none."""
    found = {
        file.name.removesuffix(ending): file
        for ending, folder in ((INDEX, "trials"), (KEY, "keys"))
        for file in sorted([*root.glob(f"[!.]*{ending}"), *root.glob(f"{folder}/[!.]*{ending}")])
    }
    has_models = any(root.glob("*.trn")) or any(root.glob("train/*.trn"))
    return list(found.values()) if has_models else []


def read_sre10(lists: list[Path], labelled: bool) -> Corpus:
    """The models' speech enrols their speakers, and the segments of target trials test them.

    Unless `labelled`, every segment in every list is an utterance.
    """
    folder = lists[0].absolute().parent
    root = folder.parent if folder.name in ("keys", "trials") else folder
    lists = [_one_key(root, lists)] if labelled else lists
    speakers, enrolled = _who_speaks(lists)
    files = defaultdict(list)
    for file in audio_files(root):
        files[file.stem].append(file)
    utterances, missing = [], []
    for name, who in sorted(speakers.items()):
        if labelled and len(who) > 1:
            raise SpkidError(
                f"{lists[0]}: {name} holds the speakers {first_few(sorted(who))}; identification "
                "needs one to a channel, so use this list with spkid verify"
            )
        if labelled and not who:
            continue
        if (clip := _clip(name, files)) is None:
            missing.append(name[:-2])
            continue
        split: Split = "train" if name in enrolled else "test"
        speaker = min(who) if len(who) == 1 else ""
        utterances.append(Utterance(f"{clip.path}:{name[-1]}", speaker, None, split, clip, name))
    if missing and (labelled or not utterances):
        raise SpkidError(f"{root}: no audio for the segments {first_few(dict.fromkeys(missing))}")
    name = lists[0].name.split(".")[0] if labelled else root.resolve().name
    return Corpus(name, "NIST SRE10", utterances)


def _one_key(root: Path, lists: list[Path]) -> Path:
    keys = {file.name.removesuffix(KEY): file for file in lists if file.name.endswith(KEY)}
    for name in keys if len(keys) == 1 else _USUAL:
        if name in keys:
            return keys[name]
    raise SpkidError(
        f"{root}: give one of its trial keys as the corpus: {first_few(keys.values())}"
        if keys
        else f"{root}: has no *{KEY} to say who speaks in the test segments"
    )


def _who_speaks(lists: list[Path]) -> tuple[dict[str, set[str]], set[str]]:
    """Each segment's known speakers, and the segments that enrol a model."""
    speakers: dict[str, set[str]] = defaultdict(set)
    enrolled: set[str] = set()
    for trials in map(read_trials, lists):
        if trials.is_target is not None and not any(m.speaker for m in trials.definitions.values()):
            raise SpkidError(f"{trials.path}: no *.modelkey.csv beside it names the speakers")
        for model in trials.definitions.values():
            enrolled.update(model.utterances)
            for name in model.utterances:
                speakers[name].add(model.speaker)
        for name in trials.tests:
            speakers[name].add("")
        for trial in np.flatnonzero(trials.is_target if trials.is_target is not None else []):
            if known := trials.definitions.get(trials.models[trials.model[trial]]):
                speakers[trials.tests[trials.test[trial]]].add(known.speaker)
    return {name: who - {""} for name, who in speakers.items()}, enrolled


def _clip(name: str, files: dict[str, list[Path]]) -> Clip | None:
    """A copy that was converted from SPHERE comes first, since shorten may be why it was made."""
    found = files.get(name) or files.get(name[:-2], [])
    found = [file for file in found if file.suffix.lower() != ".sph"] or found
    if len(found) > 1:
        raise SpkidError(f"the segment {name} could be {first_few(found)}; keep one")
    if not found:
        return None
    return Clip(found[0], channel=None if found[0].stem == name else "AB".index(name[-1]))
