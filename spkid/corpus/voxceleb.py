"""VoxCeleb's identification split."""

from pathlib import Path

from spkid.corpus.audio import Clip
from spkid.corpus.folders import audio_files
from spkid.corpus.model import Corpus, Split, Utterance
from spkid.corpus.names import Names
from spkid.errors import SpkidError, first_few
from spkid.text import counted, read_lines

SPLIT_FILE = "iden_split.txt"
_SETS: dict[str, Split | None] = {"1": "train", "2": None, "3": "test"}


def read_iden_split(path: Path) -> Corpus:
    """Set 1 enrols and set 3 tests, as published. Set 2, for validation, is not read."""
    root = path.absolute().parent
    files = audio_files(root)
    if not files and root.name in ("meta", "lists", "txt"):
        files = audio_files(root := root.parent)
    names, utterances, missing = Names([str(file) for file in files]), {}, []
    for number, line in read_lines(path):
        fields = line.split(maxsplit=1)
        where, name = f"{path}, line {number}", fields[-1].replace("\\", "/")
        if fields[0] not in _SETS or name.count("/") < 2:
            raise SpkidError(
                f"{where}: expected '1|2|3 speaker/video/file.wav', found '{line[:80]}'"
            )
        if (split := _SETS[fields[0]]) is None:
            continue
        found = [files[row] for row in names.find(name)]
        if len(found) > 1:
            raise SpkidError(f"{where}: {name} could be {first_few(found)}; keep one")
        if not found:
            missing.append(name)
        elif found[0] in utterances:
            raise SpkidError(f"{where}: {name} is listed twice")
        else:
            speaker, video, _ = name.split("/")[-3:]
            utterances[found[0]] = Utterance(str(found[0]), speaker, video, split, Clip(found[0]))
    if missing:
        raise SpkidError(
            f"{path}: {counted(len(missing), 'file is', 'files are')} not under {root}: "
            f"{first_few(missing)}; to do without this split, give the folder of audio itself"
        )
    layout = "VoxCeleb's identification split, without its validation set"
    return Corpus(root.resolve().name, layout, list(utterances.values()))
