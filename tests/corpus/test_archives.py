import shutil
from pathlib import Path

import kaldi_native_io as kaldi
import numpy as np
import pytest

from spkid import SpkidError
from spkid.corpus import load_corpus

NAMES = ["007-a", "7-a", "id10001-1zcIwhmdeo4-00001"]
VECTORS = np.random.default_rng(0).normal(size=(3, 32)).astype(np.float32)


def archive(
    writer=kaldi.FloatVectorWriter, mode="ark", vectors=VECTORS, stem="xvector", keys=NAMES
):
    Path("exp").mkdir(exist_ok=True)
    Path("exp/utt2spk").write_text(f"7-a 7\n007-a 007\n{NAMES[2]} NA\ntoo-short 7\n")
    with writer(f"{mode},scp:exp/{stem}.ark,exp/{stem}.scp") as file:
        for name, vector in zip(keys, vectors, strict=True):
            file.write(name, vector)


@pytest.mark.parametrize("source", ["exp", "exp/xvector.scp", "exp/xvector.ark", "exp/utt2spk"])
@pytest.mark.parametrize("mode", ["ark", "ark,t"])
@pytest.mark.parametrize(
    ("writer", "vectors"),
    [
        (kaldi.FloatVectorWriter, VECTORS),
        (kaldi.DoubleVectorWriter, VECTORS.astype(float)),
        (kaldi.FloatMatrixWriter, VECTORS[:, None]),
        (kaldi.DoubleMatrixWriter, VECTORS[:, None].astype(float)),
    ],
)
def test_what_kaldi_writes_is_read_back(writer, vectors, mode, source):
    archive(writer, mode, vectors)
    corpus = load_corpus(source)
    np.testing.assert_allclose(corpus.embeddings, VECTORS, rtol=0 if mode == "ark" else 1e-5)
    assert [(u.name, u.speaker, u.session) for u in corpus.utterances] == list(
        zip(NAMES, ["007", "7", "NA"], [None, None, "1zcIwhmdeo4"], strict=True)
    )


def test_a_moved_folder_of_numbered_parts_is_read_without_its_speaker_means():
    archive(vectors=VECTORS[:2], stem="xvector.1", keys=NAMES[:2])
    archive(vectors=VECTORS[2:], stem="xvector.2", keys=NAMES[2:])
    archive(stem="spk_xvector")
    shutil.move("exp", "moved")
    assert np.array_equal(load_corpus("moved").embeddings, VECTORS)
    shutil.copy("moved/xvector.1.ark", "moved/xvector.2.ark")
    with pytest.raises(SpkidError, match="the ark beside it is another"):
        load_corpus("moved")


def test_speakers_are_needed_only_for_identification():
    archive()
    Path("exp/utt2spk").unlink()
    assert [u.speaker for u in load_corpus("exp", labelled=False).utterances] == [""] * 3
    with pytest.raises(SpkidError, match="no utt2spk beside it"):
        load_corpus("exp")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.scp", b"a touch ran |\n", "line 1: spkid runs no commands"),
        ("e.scp", b"a gone.ark:2\n", r"gone\.ark is no file"),
        ("e.scp", b"a exp/xvector.ark:3\n", "line 1: is cut short, or is no Kaldi vector"),
        ("e.scp", b"a exp/xvector.ark:" + b"9" * 30, "is no Kaldi vector"),
        ("e.ark", b"a \0BFV \4\xff\xff\xff\x7f1234", "'a': is cut short"),
        ("e.ark", b"a [ 1 2 ]\nb [ 1 2", "'b': is cut short"),
        ("e.ark", b"a [\n 1 2\n 3 4 ]\n", "holds 2 frames"),
        ("e.ark", b"a [ 1 2 ]\nb [ 1 ]\n", "another number or none: b"),
        ("e.ark", b"a [ 1 2 ]\na [ 1 2 ]\n", "'a' is listed twice"),
        ("e.ark", b"a [ 1 2 ]\nb [ nan 2 ]\n", "NaN or infinite values in b"),
        ("e.ark", b"a \0BCM 1234", "is compressed"),
        ("e.ark", b"", "holds no embeddings"),
    ],
)
def test_a_faulty_archive_names_the_cause(name, content, message):
    archive()
    Path(name).write_bytes(content)
    with pytest.raises(SpkidError, match=message):
        load_corpus(name, labelled=False, run_commands=True)
    assert not Path("ran").exists()


def test_segments_name_the_sessions_with_a_channel_or_without():
    Path("xvector.ark").write_text("a [ 1 2 ]\nb [ 3 4 ]\n")
    Path("utt2spk").write_text("a ann\nb ann\n")
    Path("segments").write_text("a monday 0 1 0\nb friday 0 1\n")
    assert [u.session for u in load_corpus("xvector.ark").utterances] == ["monday", "friday"]
