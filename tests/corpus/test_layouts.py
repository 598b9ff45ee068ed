from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkid import SpkidError
from spkid.corpus import Clip, load_corpus


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def who(corpus):
    return [(u.speaker, u.session, u.split) for u in load_corpus(corpus).utterances]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["007/a.wav", "7/b.FLAC", "NA/day/x/c.mp3"], [("007", None), ("7", None), ("NA", "day")]),
        (["dev-clean/19/198/19-198-0001.flac"], [("19", "198")]),
        (["wav/id10001/1zcIwhmdeo4/00001.wav"], [("id10001", "1zcIwhmdeo4")]),
        (
            ["TEST/DR1/MDAB0/SX49.WAV", "TRAIN/DR1/FCJF0/SA1.WAV"],
            [("MDAB0", None), ("FCJF0", None)],
        ),
        (["yes/0a7c2a8d_nohash_0.wav", "_background_noise_/hum.wav"], [("0a7c2a8d", None)]),
        (["a/1.wav", "a/._1.wav", "a/notes.txt", ".git/x.wav", "__MACOSX/a/1.wav"], [("a", None)]),
    ],
)
def test_folders_name_speakers_and_sessions(files, expected):
    touch(*(f"corpus/{name}" for name in files))
    assert who("corpus") == [(*pair, None) for pair in expected]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["TEST/DR1/MDAB0/SA1.WAV", "TEST/DR1/MDAB0/SA1.WAV.wav"], "looks like TIMIT"),
        (["no/0a7c2a8d_nohash_0.wav", "up/0a7c2a8d_nohash_0 (1).wav"], "like Speech Commands"),
        (["train/a/1.wav", "val/a/1.wav"], "'train' looks like a subset"),
        (["dev-clean/1/x.wav", "dev-other/2/x.wav"], "'dev-clean' looks like a subset"),
        (["train/a/1.wav", "enroll/a/1.wav", "test/a/2.wav"], "both enroll and train"),
    ],
)
def test_subsets_and_words_never_become_speakers(files, message):
    touch(*(f"corpus/{name}" for name in files))
    with pytest.raises(SpkidError, match=message):
        load_corpus("corpus")


def test_one_file_is_one_session_by_any_path():
    touch("c/audio.wav", "c/train/manifest.csv", "c/test/manifest.csv")
    for side in ("train", "test"):
        Path("c", side, "manifest.csv").write_text("path,speaker,end\n../audio.wav,a,1\n")
    assert len({session for _, session, _ in who("c")}) == 1


def test_linked_folders_are_read_once():
    touch("corpus/a/1.wav", "elsewhere/1.wav")
    Path("corpus/b").symlink_to("../elsewhere")
    Path("corpus/a/up").symlink_to("..")
    Path("corpus/0-alias").symlink_to("a")
    assert who("corpus") == [("a", None, None), ("b", None, None)]


def test_a_link_never_gives_speech_to_another_speaker():
    touch("corpus/a/1.wav", "corpus/b/day/1.wav")
    Path("corpus/a/borrowed").symlink_to("../b/day")
    Path("corpus/a/outer").symlink_to("../..")
    Path("corpus/dangling").symlink_to("nowhere")
    assert who("corpus") == [("a", None, None), ("b", "day", None)]


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "OGG", "NIST", "AIFF", "MP3", "AU", "CAF", "W64"])
def test_audio_is_found_by_its_content(kind):
    touch("corpus/a/empty")
    Path("corpus/a/notes").write_text("RIFF is a format", "utf-16")
    for name in ("take", "take.dat"):
        soundfile.write(f"corpus/a/{name}", np.zeros(2000), 16000, format=kind)
    assert [u.sound.path.name for u in load_corpus("corpus").utterances] == ["take", "take.dat"]


def test_without_labels_no_layout_is_refused():
    touch("c/loose.wav", "c/train/a/1.wav", "c/enroll/2.wav", "c/dev-clean/b/day/1.wav")
    found = [(u.speaker, u.split) for u in load_corpus("c", labelled=False).utterances]
    assert found == [("b", None), ("", "train"), ("", None), ("a", "train")]
    Path("list.csv").write_text("path,split\na.wav,dev\nb.wav,train\n")
    assert [u.split for u in load_corpus("list.csv", labelled=False).utterances] == [None, "train"]


def test_voxcelebs_split_enrols_set_1_and_tests_set_3():
    names = [f"id10001/{video * 11}/00001.wav" for video in "abc"]
    touch(*(f"vox/wav/{name}" for name in names))
    lines = "".join(f"{number} {name}\r\n" for number, name in enumerate(names, 1))
    Path("vox/iden_split.txt").write_text(lines)
    expected = [("id10001", "a" * 11, "train"), ("id10001", "c" * 11, "test")]
    assert who("vox") == who("vox/iden_split.txt") == expected
    assert len(load_corpus("vox", labelled=False).utterances) == 3
    Path("vox/wav", names[2]).unlink()
    with pytest.raises(SpkidError, match="1 file is not under"):
        load_corpus("vox")


def test_train_and_test_folders_are_a_split():
    touch("corpus/Train/a/1.wav", "corpus/test/a/2.wav")
    assert who("corpus") == [("a", None, "train"), ("a", None, "test")]


def test_loose_files_and_empty_folders_are_refused():
    touch("corpus/a/1.wav", "corpus/stray.wav", "empty/readme.txt")
    with pytest.raises(SpkidError, match=r"named for its speaker: stray\.wav"):
        load_corpus("corpus")
    with pytest.raises(SpkidError, match="no audio files"):
        load_corpus("empty")


CLEAN = (
    "path,speaker,session,split,start,end\nJosé/1.wav,007,NA,train,0,1.5\nb/2.wav,7,s,test,0.25,2\n"
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("0.25", "0,25"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("speaker", "Speaker").replace("train", "Train"),
        "My corpus, 2026\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
        CLEAN.replace("/", "\\").replace("é", "e\u0301"),
        CLEAN.replace("\n", ",,\n").replace("007", '"007"'),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(text, tmp_path):
    touch("José/1.wav", "b/2.wav")
    Path("manifest.csv").write_bytes(text.encode())
    assert who(".") == [("007", "NA", "train"), ("7", "s", "test")]
    sounds = [u.sound for u in load_corpus("manifest.csv").utterances]
    assert sounds == [Clip(tmp_path / "José/1.wav", 0, 1.5), Clip(tmp_path / "b/2.wav", 0.25, 2)]


def test_a_no_break_space_makes_no_second_speaker():
    Path("list.csv").write_text("path,speaker\na,Ann Lee\nb,Ann\xa0Lee\n", "utf-8")
    assert who("list.csv") == [("Ann Lee", None, None)] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"file,who\na.wav,x\n", "no header names the columns path and speaker"),
        (b"path,speaker\n", "lists no utterances"),
        (b"path,speaker\n\na.wav,\n", "line 3: the speaker is empty"),
        (b"path,speaker\na.wav,Jos\xe9\n", "line 2: not UTF-8"),
        ("path,speaker\n".encode("utf-16-le"), "not UTF-8"),
        (b"path,speaker\na.wav,Smith, J\n", "line 2: 3 values under 2 columns"),
        (b'path,speaker\na.wav,"x\nb.wav,y\n', "line 2: a quotation mark is never closed"),
        (b"path,speaker,split\na.wav,x,train\nb.wav,x,\n", "line 3: the split is ''"),
        (b"path,speaker,split\na.wav,x,dev\n", "must be train or test"),
        (b"path,speaker,session_id\na.wav,x,1\n", "'session_id' is the session"),
        (b"path,speaker,speaker\na.wav,x,y\n", "two columns are named speaker"),
        (b"path,speaker,start,end\na.wav,x,2,1\n", "cannot run from 2 to 1"),
        (b"path;speaker;end\na.wav;x;1,250\n", "decimals or thousands"),
        (b"path,speaker,channel\na.wav,x,1\n", "write A or B"),
    ],
)
def test_a_faulty_manifest_names_the_cause(text, message):
    Path("list.csv").write_bytes(text)
    with pytest.raises(SpkidError, match=message):
        load_corpus("list.csv")


def kaldi(**changes):
    touch("audio/my file.wav", "data/b.wav")
    lists = {
        "wav.scp": "r1 audio/my file.wav\r\n\r\nr2\tb.wav\r\n",
        "segments": "u1 r1 0 1.5\nu2 r2 1 -1\n",
        "utt2spk": "u2 bob\nu1 ann\n",
    }
    for name, text in (lists | changes).items():
        Path("data", name).write_text(text)
    return load_corpus("data")


def test_kaldi_paths_work_from_either_folder_and_recordings_are_sessions(tmp_path):
    assert [(u.speaker, u.session, u.sound) for u in kaldi().utterances] == [
        ("ann", "r1", Clip(tmp_path / "audio/my file.wav", 0, 1.5)),
        ("bob", "r2", Clip(tmp_path / "data/b.wav", 1, None)),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"wav.scp": "r1 touch ran |\n"}, "wav.scp, line 1: .*--run-commands"),
        ({"utt2spk": "u1 ann\n"}, "no speaker for u2"),
        ({"utt2spk": "u1 a\nu2 b\nu3 c\n"}, "no audio for u3"),
        ({"utt2spk": "u1 a\nu1 b\n"}, "line 2: 'u1' is listed twice"),
        ({"segments": "u1 r9 0 1\n"}, "'r9' is not in wav.scp"),
        ({"segments": "u1 r1 0\n"}, "expected 'utterance recording start end'"),
    ],
)
def test_a_faulty_kaldi_directory_names_the_cause(change, message):
    with pytest.raises(SpkidError, match=message):
        kaldi(**change)
    assert not Path("ran").exists()


def test_embeddings_keep_their_labels():
    labels = {"speakers": [b"007", b"7"], "sessions": ["a", np.nan], "split": ["train", "test"]}
    np.savez("e.npz", embeddings=np.eye(2, dtype=np.float16), **labels)
    assert who("e.npz") == [("007", "a", "train"), ("7", None, "test")]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"embeddings": np.eye(2), "speakers": [1, np.nan]}, "row 1: the speaker is missing"),
        ({"embeddings": np.eye(2), "speakers": [b"a", b"\xe9"]}, "not UTF-8"),
        ({"x": np.eye(2)}, "no array is named 'embeddings'; it has x"),
        ({"embeddings": np.eye(2), "speakers": [1]}, r"'speakers' has shape \(1,\)"),
        ({"embeddings": [[1], [np.nan]], "speakers": [1, 2], "ids": ["a", "b"]}, "values in b"),
        ({"embeddings": np.eye(2), "speakers": np.array([1, "a"], object)}, "not Python objects"),
    ],
)
def test_faulty_embeddings_name_the_cause(arrays, message):
    np.savez("e.npz", **arrays)
    with pytest.raises(SpkidError, match=message):
        load_corpus("e.npz")


@pytest.mark.parametrize(
    ("name", "utterances", "speakers", "tests"),
    [
        ("readers", 2591, 101, 579),
        ("commands", 9644, 1000, 1894),
        ("commands-resemblyzer.npz", 9644, 1000, 1894),
        ("background", 223, 223, 0),
        ("timit-sample", 80, 8, 0),
    ],
)
def test_real_corpora(data, name, utterances, speakers, tests):
    found = who(data / name)
    assert len(found) == utterances
    assert len({speaker for speaker, _, _ in found}) == speakers
    assert sum(split == "test" for _, _, split in found) == tests
