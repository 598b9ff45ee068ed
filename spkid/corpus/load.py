"""Recognise a corpus's layout, and read it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from spkid.corpus.audio import SUFFIXES
from spkid.corpus.embeddings import read_npz
from spkid.corpus.fields import SPLITS
from spkid.corpus.folders import is_timit, read_folders
from spkid.corpus.kaldi import read_kaldi
from spkid.corpus.manifest import read_manifest
from spkid.corpus.model import Corpus
from spkid.errors import SpkidError


def load_corpus(path: str | Path, *, labelled: bool = True, run_commands: bool = False) -> Corpus:
    """Read a folder of speakers, a Kaldi directory, a manifest, or `.npz` embeddings.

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
    if path.suffix.lower() == ".npz":
        return read_npz(path, labelled)
    if path.name in ("wav.scp", "utt2spk", "segments"):
        return read_kaldi(path.parent, labelled, run_commands)
    if path.suffix.lower() in SUFFIXES:
        raise SpkidError(f"{path}: one recording is no corpus; give a folder of speakers' folders")
    return read_manifest(path, labelled)


def _read_folder(path: Path, labelled: bool, run_commands: bool) -> Corpus:
    children = {child.name.lower(): child for child in sorted(path.iterdir())}
    if "manifest.csv" in children:
        return read_manifest(children["manifest.csv"], labelled)
    if "wav.scp" in children:
        return read_kaldi(path, labelled, run_commands)
    if not labelled:
        return read_folders(path, labelled)
    sides: dict[str, Path] = {}
    for name, child in children.items():
        if name in SPLITS and child.is_dir() and sides.setdefault(SPLITS[name], child) != child:
            raise SpkidError(
                f"{path}: both {sides[SPLITS[name]].name} and {child.name} could be the "
                f"{SPLITS[name]} set; name the two sets yourself, as CORPUS --test CORPUS"
            )
    if len(sides) == 2 and not is_timit(path):
        train, test = (load_corpus(sides[s], run_commands=run_commands) for s in ("train", "test"))
        return join_split(train, test, path.resolve().name)
    return read_folders(path, labelled)
