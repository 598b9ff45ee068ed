"""Phone labels in every format, and how they are matched with audio."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkid import SpkidError
from spkid.corpus import SyntheticUtterance, load_corpus
from spkid.corpus.degrade import open_noise
from spkid.corpus.phones import find_labels, read_labels, timit
from spkid.features import PhoneFrames, segment_vectors

SEGMENTS = [(0.0, 0.2, "sil"), (0.2, 0.5, "AH"), (0.5, 1.0, "ʃ")]
TIER = '"IntervalTier"\n"{}"\n0\n1\n3\n0\n0.2\n""\n0.2\n0.5\n"AH1"\n0.5\n1\n"ʃ"\n'
HEAD = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n2\n'
TEXTS = {
    "a.PHN": "0 3200 sil\n3200 8000 AH\n8000 16000 ʃ\n",
    "a.lab": "0 2000000 sil\n2000000 5000000 sil-AH+ʃ -31.5\n5000000 10000000 ʃ\n",
    "a.TextGrid": HEAD + TIER.format("words").replace("AH1", "a") + TIER.format("ann - phones"),
    "../phones.ctm": ";; made up\na 1 0 0.2 sil\na 1 0.2 0.3 AH0_B 0.9\na 1 0.5 0.5 ʃ_E\n",
}


def write(name, text, encoding="utf-8"):
    Path("c/ann").mkdir(parents=True, exist_ok=True)
    soundfile.write("c/ann/a.wav", np.zeros(16_000), 16_000)
    Path("c/ann", name).parent.mkdir(parents=True, exist_ok=True)
    Path("c/ann", name).write_bytes(text.encode(encoding))


def segments(given=None, tier=None, seconds=1.0):
    corpus = load_corpus("c")
    found = find_labels(corpus, Path("c"), given and Path(given), tier)
    return [
        [(*span.round(6), label) for span, label in zip(*phones, strict=True)]
        for phones in (found.phones(u, seconds, 16_000) for u in corpus.utterances if found.has(u))
    ]


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_labels_are_found_unasked(name, end, encoding):
    write(name, TEXTS[name].replace("\n", end), encoding)
    assert segments() == [SEGMENTS]


def test_a_textgrid_may_be_utf16_and_its_tier_named():
    write("a.TextGrid", TEXTS["a.TextGrid"], "utf-16")
    write("a.lab", "A TRANSCRIPT\n")
    assert segments() == [SEGMENTS]
    assert segments(tier="words")[0][1] == (0.2, 0.5, "a")
    with pytest.raises(SpkidError, match=r"no interval tiers named 'x'.*'words', 'ann - phones'"):
        segments(tier="x")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.PHN", "0 3200 a\n3200 32000 b\n", r"a.PHN, line 2: .* past the end"),
        ("a.PHN", "0 200 a\n200 1000 b\n", r"a.PHN, line 2: .* time unit"),
        ("a.PHN", "0 0.2 a\n", r"a.PHN, line 1: '0.2' is no time in samples"),
        ("a.PHN", "8000 16000 a\n\n0 8000 b\n", r"a.PHN, line 3: out of order"),
        ("a.PHN", "0 9000 a\n8000 16000 b\n", r"a.PHN, line 2: out of order"),
        ("a.PHN", "9000 8000 a\n", r"a.PHN, line 1: a segment cannot run"),
        ("a.PHN", "", r"a.PHN: holds no segments"),
        ("a.lab", "0 3200 a\n3200 16000 b\n", r"a.lab, line 2: .* time unit .* 100 ns"),
        ("a.lab", "0.0 0.2 a\n", r"a.lab, line 1: '0.2' is no time in units of 100 ns"),
        ("../x.ctm", "a 1 0 200 a\n", r"x.ctm, line 1: .* past the end .* in seconds"),
        ("../x.ctm", "a 1 0 0.2 a\na 1 0.2 0.5 b\na 1 0.5 1 c\n", r"x.ctm, line 3: out of order"),
        ("../x.ctm", "a 1 0 0.2 a\n" * 2, r"x.ctm, line 2: out of order"),
        ("../x.ctm", "a 1 0 0,2 a\n", r"x.ctm, line 1: '0,2' is no time"),
        ("../x.ctm", "a 1 0 nan a\n", r"x.ctm, line 1: a segment cannot run"),
        ("../x.ctm", "a 0 0.2 a\n", r"x.ctm, line 1: expected 'name channel"),
        ("../x.ctm", "b 1 0 0.2 a\n", r"x.ctm: c has no audio for b"),
        ("a.TextGrid", TEXTS["a.TextGrid"].replace('1\n"ʃ', '9\n"ʃ'), r"line 34: .* past the"),
        ("a.TextGrid", TEXTS["a.TextGrid"][:-9], r"a.TextGrid, line \d+: expected a number"),
        ("a.TextGrid", TEXTS["a.TextGrid"] + '1\n2\n"x"\n', r"line 36: there is more"),
        ("a.txt", "", r"found no phone labels"),
    ],
)
def test_bad_labels_are_named_by_file_and_line(name, text, message):
    write(name, text)
    with pytest.raises(SpkidError, match=message):
        segments()


@pytest.mark.parametrize("folder", ["out", "out/ann", "out/aligned/ann"])
def test_labels_in_another_folder(folder):
    write(f"../../{folder}/a.lab", TEXTS["a.lab"])
    assert segments("out") == [SEGMENTS]


def test_a_name_that_two_speakers_share_is_never_guessed():
    write("../phones.ctm", TEXTS["../phones.ctm"])
    Path("c/bob").mkdir()
    soundfile.write("c/bob/a.wav", np.ones(16_000), 16_000)
    with pytest.raises(SpkidError, match="line 2: 'a' could be any of"):
        segments()
    write("../phones.ctm", "bob/a 1 0 1 x\n")
    assert segments() == [[(0, 1, "x")]]


@pytest.mark.parametrize(
    "ctm", ["rec 1 0 0.5 a\nrec 1 0.5 0.5 b\n", "u2 1 0 0.5 b\nu1 1 0 0.5 a\n"]
)
def test_kaldis_times_count_from_the_recording_or_the_utterance(ctm):
    write("../phones.ctm", ctm)
    write("../wav.scp", "rec ann/a.wav\n")
    write("../segments", "u1 rec 0 0.5\nu2 rec 0.5 1\n")
    write("../utt2spk", "u1 ann\nu2 bob\n")
    assert segments(seconds=0.5) == [[(0, 0.5, "a")], [(0, 0.5, "b")]]


def test_each_channel_gets_its_own_labels():
    write("../phones.ctm", "a A 0 1 x\na B 0 1 y\n")
    write("../manifest.csv", "path,speaker,channel\nann/a.wav,bob,B\nann/a.wav,ann,A\n")
    assert segments() == [[(0, 1, "y")], [(0, 1, "x")]]


def test_files_that_praat_and_htk_wrote(data):
    folder = data / "formats/labels"
    short, long = (read_labels(folder / f"{n}.TextGrid") for n in ("mary", "mary_longfile"))
    assert list(short.labels[:4]) == list(long.labels[:4]) == ["sil", "m", "ə", "r"]
    assert short.times == pytest.approx(long.times)
    assert read_labels(folder / "bobby_phones.TextGrid").times[1, 1] == 0.08438971390281873
    assert read_labels(folder / "p225_001.lab").in_seconds(2.05, 1, "").times[-1, 1] == 2.04


def test_timits_sets_are_kaldis(data):
    folder = data / "timit-sample"
    assert set((folder / "core-test-speakers.list").read_text().split()) == timit.CORE_TEST
    for label, *folded in map(str.split, (folder / "phones.60-48-39.map").read_text().splitlines()):
        middle = timit.TO_48.get(label, label)
        assert folded == ([] if label == "q" else [middle, timit.TO_39.get(middle, middle)])


def test_timits_core_test_set_is_used_where_it_is_present():
    for speaker in ("train/dr1/mcpm0", "test/dr1/mdab0", "test/dr1/faks0"):
        for sentence in ("sa1", "sx10"):
            Path("t", speaker).mkdir(parents=True, exist_ok=True)
            soundfile.write(f"t/{speaker}/{sentence}.wav", np.zeros(99), 16_000)
    corpus, name = timit.standard_sets(load_corpus("t"))
    kept = [(u.speaker, Path(u.id).stem, u.split) for u in corpus.utterances]
    assert kept == [("mdab0", "sx10", "test"), ("mcpm0", "sx10", "train")]
    assert name == "1 of the 24 speakers of the core test set"


def test_synthetic_vowels_are_where_the_voice_is():
    for number in range(5):
        sound = SyntheticUtterance(0, number, 0, number)
        (times, labels), speech = sound.phones(), sound.speak()
        assert np.array_equal(times.ravel()[1:-1:2], times[1:, 0])
        assert (times[0, 0], times[-1, 1]) == (0, 2)
        heard = labels[np.searchsorted(times[:, 1], speech.time[:-1] + 1e-6)]
        assert np.array_equal(~np.isin(heard, ["sil", "s", "sh", "f"]), speech.f0[:-1] > 0)


def test_segment_vectors_are_means_of_thirds_with_both_neighbours():
    frames = np.arange(12, dtype=np.float32)[:, None]
    found = segment_vectors(frames, np.array([[0, 6], [6, 10.5], [12, 12]]))
    first, second, last = [0.5, 2.5, 4.5], [19 / 3, 23 / 3, 28 / 3], [11] * 3
    expected = [first + first + second, first + second + last, second + last + last]
    assert found == pytest.approx(np.array(expected))


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_frames_keep_time(rate):
    samples = np.zeros(rate, np.float32)
    samples[round(0.5025 * rate)] = 1
    frames = PhoneFrames().extract(samples, rate)
    assert frames.shape == (200, 13)
    assert frames[98, 0] < frames[100, 0] > frames[102, 0]
    assert frames[99, 0] == pytest.approx(frames[101, 0], rel=0.05)


def test_autoregressive_noise_has_its_pole():
    noise = open_noise("autoregressive").stretch(100_000, 16_000, np.random.default_rng(0))
    assert np.corrcoef(noise[1:], noise[:-1])[0, 1] == pytest.approx(0.9, abs=0.01)
