from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkid import SpkidError
from spkid.corpus import load_corpus
from spkid.corpus.degrade import HELD, open_noise
from spkid.corpus.transcripts import transcripts


def test_a_manifests_text_is_words_whatever_its_case_and_punctuation():
    Path("m.csv").write_text(
        'path,speaker,Text\na.wav,a," One,  TWO\xa0oh. "\nb.wav,b,0 7\nc.wav,c,\n'
    )
    assert transcripts(load_corpus("m.csv")) == [["one", "two", "oh"], ["0", "7"], []]


def test_a_corpus_without_text_says_where_text_goes():
    Path("m.csv").write_text("path,speaker,words\na.wav,a,one\n")
    with pytest.raises(SpkidError, match=r"no transcripts .* column named text"):
        transcripts(load_corpus("m.csv"))


def test_kaldis_text_matters_only_when_it_is_read():
    Path("wav.scp").write_text("a a.wav\nb b.wav\n")
    Path("utt2spk").write_text("a ann\nb bob\n")
    Path("text").write_bytes(b"\xef\xbb\xbfb\tNINE  FIVE \r\n\r\na\r\nstray one\r\n")
    assert transcripts(load_corpus(".")) == [[], ["nine", "five"]]
    for content, said in ((b"a one\n", "no line for b"), (b"a f\xfcnf\n", "line 1: not UTF-8")):
        Path("text").write_bytes(content)
        corpus = load_corpus(".")
        with pytest.raises(SpkidError, match=said):
            transcripts(corpus)


def test_aurora_2s_names_and_raw_audio():
    samples = np.arange(-800, 800, dtype=">i2")
    for name in ("train/clean/MIP_68385A.08", "test/FAK_3ZO2B.08"):
        Path(name).parent.mkdir(parents=True)
        Path(name).write_bytes(samples.tobytes())
    corpus = load_corpus(".")
    assert [(u.speaker, u.split) for u in corpus.utterances] == [("MIP", "train"), ("FAK", "test")]
    assert [*map(" ".join, transcripts(corpus))] == [
        "six eight three eight five",
        "three zero oh two",
    ]
    heard, rate = corpus.utterances[0].sound.read()
    assert rate == 8000
    np.testing.assert_array_equal(heard * 32768, samples)
    soundfile.write("test/FAK_3ZO2B.08", heard, rate, format="WAV")
    with pytest.raises(SpkidError, match="has a header"):
        corpus.utterances[1].sound.read()


@pytest.mark.parametrize("seconds", [2, 5 * HELD])
def test_the_halves_of_a_noise_share_no_sample(seconds):
    rate, random = 2000, np.random.default_rng(0)
    signs = np.repeat([-1, 1], seconds * rate // 2)
    soundfile.write("n.wav", signs * random.uniform(0.1, 0.5, len(signs)), rate)
    halves = open_noise("n.wav").halves()
    assert halves[0].digest != halves[1].digest
    for sign, half in zip((-1, 1), halves, strict=True):
        for length in (100, seconds * rate):
            assert (np.sign(half.stretch(length, rate, random)) == sign).all()
        assert (np.sign(half.recordings[0].clip().read()[0]) == sign).all()
