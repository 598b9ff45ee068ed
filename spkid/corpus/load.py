"""Recognise a corpus's layout, and read it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from spkid.corpus import sre10
from spkid.corpus.archives import archives_in, read_archives
from spkid.corpus.embeddings import read_npz
from spkid.corpus.fields import SPLITS
from spkid.corpus.folders import is_audio, is_timit, read_folders
from spkid.corpus.kaldi import read_kaldi
from spkid.corpus.manifest import read_manifest
from spkid.corpus.model import Corpus
from spkid.corpus.voxceleb import SPLIT_FILE, read_iden_split
from spkid.errors import SpkidError


def load_corpus(path: str | Path, *, labelled: bool = True, run_commands: bool = False) -> Corpus:
    """Read a folder of speakers, a Kaldi directory, a manifest, embeddings, or NIST SRE10.

    Unless `labelled`, a speaker may be unknown, and is then "". `run_commands` lets a Kaldi
    directory's `wav.scp` run the commands that it holds.
    """
    path = Path(path)
    try:
        if not path.exists():
            raise SpkidError(f"{path}: no such file or folder")
        corpus = (_read_folder if path.is_dir() else _read_file)(path, labelled, run_commands)
    except OSError as error:
        raise SpkidError(f"{error.filename or path}: {error.strerror}") from error
    if not corpus.utterances:
        raise SpkidError(f"{path}: lists no utterances")
    return corpus


def join_split(train: Corpus, test: Corpus, name: str) -> Corpus:
    """One corpus that enrols all of `train` and tests all of `test`."""
    embeddings = None
    shapes = [
        None if part.embeddings is None else part.embeddings.shape[1:] for part in (train, test)
    ]
    if shapes[0] != shapes[1]:
        kinds = ["audio" if shape is None else f"embeddings of shape {shape}" for shape in shapes]
        raise SpkidError(f"{train.name} holds {kinds[0]}, but {test.name} holds {kinds[1]}")
    if train.embeddings is not None and test.embeddings is not None:
        embeddings = np.concatenate([train.embeddings, test.embeddings])
    for part, other in ((train, "test"), (test, "train")):
        if any(utterance.split == other for utterance in part.utterances):
            raise SpkidError(
                f"{part.name} marks some of its own utterances as {other}; "
                "use that split alone, or remove it"
            )
    utterances = [replace(utterance, split="train") for utterance in train.utterances]
    utterances += [replace(utterance, split="test") for utterance in test.utterances]
    return Corpus(name, train.layout, utterances, embeddings)


def _read_file(path: Path, labelled: bool, run_commands: bool) -> Corpus:
    name = path.name.lower()
    if name.endswith(".npz"):
        return read_npz(path, labelled)
    if name == "wav.scp":
        return read_kaldi(path.parent, labelled, run_commands)
    if name in ("utt2spk", "segments"):
        return _read_folder(path.parent, labelled, run_commands)
    if name.endswith((".ark", ".scp")):
        return read_archives([path], labelled)
    if name.endswith((sre10.KEY, sre10.INDEX)):
        return sre10.read_sre10([path], labelled)
    if name.endswith(SPLIT_FILE):
        return read_iden_split(path)
    if is_audio(path):
        raise SpkidError(f"{path}: one recording is no corpus; give a folder of speakers' folders")
    return read_manifest(path, labelled)


def _read_folder(path: Path, labelled: bool, run_commands: bool) -> Corpus:
    if read := _listed(path, labelled, run_commands):
        return read()
    sides: dict[str, list[Path]] = {"train": [], "test": []}
    for child in sorted(path.iterdir()):
        if child.name.lower() in SPLITS and child.is_dir():
            sides[SPLITS[child.name.lower()]].append(child)
    parts = sides["train"] + sides["test"]
    if not labelled and not any(_listed(part, labelled, run_commands) for part in parts):
        return read_folders(path, labelled)
    for side, (first, second, *_) in ((s, found) for s, found in sides.items() if found[1:]):
        raise SpkidError(
            f"{path}: both {first.name} and {second.name} could be the {side} set; "
            "name the two sets yourself, as CORPUS --test CORPUS"
        )
    if len(parts) < 2 or is_timit(path):
        return read_folders(path, labelled)
    train, test = (load_corpus(p, labelled=labelled, run_commands=run_commands) for p in parts)
    return join_split(train, test, path.resolve().name)


def _listed(folder: Path, labelled: bool, run_commands: bool) -> Callable[[], Corpus] | None:
    """The reader for a folder that lists its own utterances."""
    children = {child.name.lower(): child for child in sorted(folder.iterdir())}
    if manifest := children.get("manifest.csv") or children.get("manifest.tsv"):
        return partial(read_manifest, manifest, labelled)
    if "wav.scp" in children:
        return partial(read_kaldi, folder, labelled, run_commands)
    if archives := archives_in(folder):
        return partial(read_archives, archives, labelled)
    if lists := sre10.lists_in(folder):
        return partial(sre10.read_sre10, lists, labelled)
    if labelled and SPLIT_FILE in children:  # a trial list may name the validation set too
        return partial(read_iden_split, children[SPLIT_FILE])
    return None
