import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import spkid
from spkid.corpus import Clip, SyntheticUtterance, Utterance, load_corpus, synthetic_voices
from spkid.corpus.survey import Survey, survey
from spkid.harness.speech.audit import confounds, shared_speech

RATE = 16_000
FINE, OTHER = (SyntheticUtterance(0, speaker, 0, 0, 8.0).read()[0] for speaker in (0, 1))
ONE = np.round(FINE * 2**15) / 2**15


def clip(name, *channels, **options):
    soundfile.write(name, np.column_stack(channels), RATE, **options)
    return Clip(Path(name), channel=len(channels) - 1)


def audit(sounds):
    return shared_speech([Utterance("", "", sound=s) for s in sounds], [*map(survey, sounds)])


def test_copies_are_found_in_any_lossless_form_and_in_part():
    sounds = [
        clip("other.wav", OTHER),
        clip("a.wav", ONE, subtype="FLOAT"),
        clip("a.flac", ONE, subtype="PCM_24"),
        clip("a.sph", ONE, format="NIST"),
        clip("stereo.wav", OTHER[::-1], ONE),
        clip("unrounded.wav", FINE, subtype="DOUBLE"),
        clip("trimmed.wav", ONE[1:-77]),
        clip("padded.wav", np.pad(ONE, 12_345)),
        clip("within.wav", np.concatenate([OTHER[::-1], ONE[50_001:70_000]])),
    ]
    assert audit(sounds).between([1], np.arange(9)) == dict.fromkeys(range(1, 9), 1)


def test_an_excerpt_from_late_in_a_long_recording_is_found():
    long = clip("long.wav", np.concatenate([np.zeros(400 * RATE), ONE]))
    assert audit([long, clip("a.wav", ONE[RATE : 2 * RATE])]).between([0], [1]) == {1: 0}


@pytest.mark.parametrize("seed", range(3))
def test_sharing_is_direct_but_groups_are_transitive_and_know_no_order(seed):
    random = np.random.default_rng(seed)
    starts = random.permutation(15)[:7] * 8000
    sounds = [clip(f"{start}.wav", ONE[start : start + RATE]) for start in starts]
    found, rows = audit(sounds), np.arange(7)
    shares = np.abs(starts[:, None] - starts) < RATE
    np.testing.assert_array_equal(found.mask(rows.repeat(7), np.tile(rows, 7)), shares.ravel())
    assert set(found.between(rows[:3], rows[3:])) == {b for b in rows[3:] if shares[b, :3].any()}
    reach = np.linalg.matrix_power(shares, 7)
    np.testing.assert_array_equal(found.groups()[:, None] == found.groups(), reach)
    np.testing.assert_array_equal(audit(sounds[::-1]).groups()[::-1], found.groups())


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_segments_overlap_through_links_but_not_across_channels_or_by_touching(link):
    path = clip("call.wav", ONE, OTHER).path
    link(path, "link.wav")
    spans = [(0, 2, 0), (1.98, 3, 0), (1.995, 3, 0), (0, 2, 1), (5, None, 0)]
    sounds = [Clip(Path("link.wav") if n else path, *span) for n, span in enumerate(spans)]
    assert audit(sounds).between([0], [1, 2, 3, 4]) == {1: 0}


def test_silence_tones_and_other_speech_raise_no_alarm():
    random, time = np.random.default_rng(0), np.arange(RATE) / RATE
    tone, hiss = 0.3 * np.sin(2 * np.pi * 200 * time), 1e-3 * random.normal(size=RATE)
    signals = [0 * tone, 0 * tone, hiss, hiss]
    signals += [tone + level * random.normal(size=RATE) for level in [1e-3, 1e-2] * 20]
    signals += [np.concatenate([tone, hiss, speech]) for speech in (ONE, OTHER)]
    sounds = [clip(f"{number}.wav", signal) for number, signal in enumerate(signals)]
    sounds += [u.sound for u in synthetic_voices(4, 10, seed=1).utterances]
    assert len(set(audit(sounds).groups())) == len(sounds)


def test_real_speech_raises_no_alarm_but_its_copy_does(data):
    sounds = [u.sound for u in load_corpus(data / "digits").utterances]
    sounds += [u.sound for u in load_corpus(data / "readers").utterances[:40]]
    groups = audit([*sounds, clip("excerpt.wav", sounds[-1].read()[0][9000:40_000])]).groups()
    assert (len(set(groups)), groups[-1]) == (len(sounds), groups[-2])


def warnings(values):
    rows = [(f"s{who}", value) for who, own in enumerate(values) for value in own]
    surveys = [Survey(1, 1, *((v, "PCM") if isinstance(v, int) else (RATE, v))) for _, v in rows]
    return confounds([Utterance("", who) for who, _ in rows], surveys)


def test_speakers_who_coincide_with_their_equipment_are_named():
    (text,) = warnings([[8000] * 5] + [[RATE] * 5] * 30)
    assert "sample rate (8 kHz: s0; 16 kHz: s1," in text
    assert "codec" in warnings([["MP3"] * 9 + ["PCM"], ["PCM"] * 10] * 5)[0]
    assert warnings([[8000] * 4] + [[RATE, 44_100] * 2] * 30)


def test_equipment_that_tells_nothing_of_the_speaker_is_no_confound():
    mixed = np.random.default_rng(0).choice(["MP3", "Opus"], (200, 2)).tolist()
    assert not warnings(mixed)
    assert not warnings([[8000, RATE, RATE]] + [[RATE] * 3] * 9)
    assert not warnings([["FLAC"] * 3, ["PCM"] * 3])


def test_inspection_describes_a_sound_corpus(recordings):
    found = spkid.inspect(recordings("c"), progress=False)
    assert (found.errors, found.leaks, found.repeats, found.silent) == ([], [], [], [])
    assert found.summary["Utterances"] == "18; 6 a speaker"
    assert found.summary["Sample rates"] == "16000 Hz (18)"
    assert found.summary["Split"].startswith("9 utterances enrol; 9 test 3 speakers.")
    assert [3 < found.speech_seconds[name] <= 6 for name in ("ann", "bob", "cy")] == [True] * 3


def test_inspection_lists_every_problem_at_once(recordings, cli):
    recordings("train", sessions=0, each=6)
    for name in ("ann", "bob"):
        shutil.copytree(f"train/{name}", f"test/{name}")
    shutil.copytree("train/cy", "others/cy")
    clip("test/ann/hush.wav", np.zeros(RATE))
    for number in range(25):
        Path(f"train/cy/bad{number}.wav").write_text("not audio")
    done = cli("inspect", "train", "--test", "test", "--background", "others")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert all(f"bad{number}.wav: cannot be read" in done.stdout for number in range(25))
    assert f"test/bob/5.wav shares speech with {Path.cwd()}/train/bob/5.wav" in done.stdout
    for text in ("Leaks (12)", "hush.wav", "names no recording session", "also on trial: cy"):
        assert text in done.stdout


def test_inspection_of_embeddings_succeeds(embeddings, cli):
    done = cli("inspect", embeddings)
    assert done.returncode == 0
    assert "20 values each" in done.stdout
