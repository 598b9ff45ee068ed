"""Enrol and identify. The speech is synthetic, but where a test asks for `data`."""

import json
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import spkid
from spkid.corpus import SyntheticUtterance

NAMES = ["007", "Zoë", "=1+1"]
STORED = Path(__file__).with_name("model-1.spkid")
SMALL = {"features": "mfcc", "progress": False}


def speech(speaker, index=9, seconds=4.0):
    return SyntheticUtterance(0, speaker, 0, index, seconds).read()[0]


def write(folder, speakers, seconds=16.0):
    """One long recording each."""
    for speaker in speakers:
        Path(folder, NAMES[speaker]).mkdir(parents=True)
        soundfile.write(Path(folder, NAMES[speaker], "a.wav"), speech(speaker, 0, seconds), 16_000)
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("enrolled")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPKID_CACHE", str(folder / "cache"))
        done = spkid.enroll(write(folder / "c", [0, 1]), folder / "model", progress=False)
    assert (done.speakers, done.utterances) == (NAMES[:2], 6)
    shutil.rmtree(folder / "c")
    return done.model


def test_speakers_are_named_and_strangers_are_not(model):
    recognizer = spkid.Recognizer(model)
    known = [recognizer.identify(speech(k), 16_000) for k in (0, 1)]
    assert [one.speaker for one in known] == NAMES[:2]
    others = [recognizer.identify(speech(k), 16_000) for k in range(2, 22)]
    assert np.mean([one.status == "stranger" for one in others]) > 0.5
    assert np.mean([one.score < min(k.score for k in known) for one in others]) >= 0.9
    forced = spkid.Recognizer(model, closed_set=True, top=1).identify(speech(2), 16_000)
    assert (forced.speaker, forced.score) == others[0].candidates[0] == forced.candidates[-1]


def test_a_clip_scores_alike_in_any_form_and_company(model):
    recognizer, samples = spkid.Recognizer(model), speech(1)
    soundfile.write("a.wav", samples, 16_000, "FLOAT")
    soundfile.write("quiet.flac", samples / 4, 16_000)
    soundfile.write("fast.wav", soxr.resample(samples, 16_000, 44_100), 44_100)
    alone = recognizer.identify_file("a.wav")
    quiet, again, fast = spkid.identify(model, ["quiet.flac", "a.wav", "fast.wav"])
    assert again == alone == recognizer.identify(samples, 16_000)._replace(path="a.wav")
    whole = recognizer.identify((samples * 32767).astype(np.int32), 16_000)
    assert [quiet.score, fast.score, whole.score] == pytest.approx([alone.score] * 3, abs=0.3)
    padded = recognizer.identify(np.concatenate([samples, np.zeros(400_000), samples]), 16_000)
    assert padded.speaker == alone.speaker
    assert alone.warning is None
    narrow = recognizer.identify(soxr.resample(samples, 16_000, 8000), 8000)
    assert "telephone-band audio, but the model is wide-band" in narrow.warning


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0),
        np.zeros(32_000),
        np.full(32_000, 0.3),
        speech(0)[20_000:20_300],
        np.random.default_rng(0).normal(0, 0.1, 32_000),
        np.sin(np.arange(32_000) / 5),
    ],
)
def test_what_holds_no_speech_names_nobody(model, samples):
    found = spkid.Recognizer(model, closed_set=True).identify(samples, 16_000)
    assert found[1:5] == (None, None, [], "no speech")


def test_the_command_answers_every_file_that_it_can_read(model, cli):
    soundfile.write("a.wav", speech(1), 16_000)
    soundfile.write("silent.wav", np.zeros(9000), 16_000)
    done = cli("identify", "--model", model, "missing.wav", "a.wav", "silent.wav", "--json")
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["path"], first["speaker"], second["speaker"]) == ("a.wav", "Zoë", None)
    assert first["candidates"][0] == {"speaker": "Zoë", "score": first["score"]}
    assert (done.returncode, done.stderr.count("missing.wav")) == (2, 1)
    strict = cli("identify", "--model", model, "a.wav", "--threshold", first["score"] + 0.1)
    assert strict.stdout.startswith("a.wav: <stranger>  Zoë +")


def test_python_takes_one_file_and_a_channel_and_refuses_a_rate_in_kilohertz(model):
    soundfile.write("call.wav", np.column_stack([speech(0), speech(1)]), 16_000)
    recognizer = spkid.Recognizer(model)
    assert [one.speaker for one in recognizer.identify_files("call.wav", 0)] == [NAMES[0]]
    assert [one.speaker for one in spkid.identify(model, "call.wav", channel=1)] == [NAMES[1]]
    with pytest.raises(spkid.SpkidError, match=r"Hz, not 16$"):
        recognizer.identify(speech(0), 16)


def test_the_best_preset_is_the_default_in_any_case_and_a_study_is_no_corpus():
    done = spkid.enroll(write("c", [0, 1], 4.0), "m", preset="Best", **SMALL)
    assert done.system == "mfcc / wccn / cvm[C=10.0,tol=0.01]"
    Path("study.toml").write_text('corpus = "c"\naugment = 0')
    with pytest.raises(spkid.SpkidError, match="enroll takes no study"):
        spkid.enroll("study.toml", "other")


def test_a_folder_stands_for_its_recordings(model):
    found = spkid.identify(model, write("calls", [0, 1], 4.0))
    assert [(one.path, one.speaker) for one in found] == [
        (str(Path("calls", name, "a.wav")), name) for name in NAMES[:2]
    ]
    Path("empty").mkdir()
    with pytest.raises(spkid.SpkidError, match="empty: there is no audio file"):
        spkid.identify(model, "empty")


def test_what_a_command_prints_is_cut_like_a_file():
    write("c", [0, 1])
    Path("kaldi").mkdir()
    entries = (f"u{k} tail -c +1 '{Path('c', NAMES[k], 'a.wav').absolute()}' |\n" for k in (0, 1))
    Path("kaldi/wav.scp").write_text("".join(entries))
    Path("kaldi/utt2spk").write_text(f"u0 {NAMES[0]}\nu1 {NAMES[1]}\n")
    assert spkid.enroll("kaldi", "m", run_commands=True, **SMALL).utterances == 6
    with pytest.raises(spkid.SpkidError, match="all of it is enrolled already"):
        spkid.enroll("c", "m", add=True, progress=False)


def test_a_user_with_no_name_can_enrol(monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    Path("m").touch()
    with pytest.raises(spkid.SpkidError, match="m exists"):  # which is found under the lock
        spkid.enroll("synthetic", "m")


def test_speakers_are_added_without_the_old_audio(model, cli):
    shutil.copy(model, "m")
    write("new", [2])
    assert "exists; pass --add" in cli("enroll", "new", "--model", "m").stderr
    assert cli("enroll", "new", "--model", "m", "--add").stdout.startswith("m: 3 speakers")
    recognizer, before = spkid.Recognizer("m"), Path("m").read_bytes()
    assert [recognizer.identify(speech(k), 16_000).speaker for k in range(3)] == NAMES
    with pytest.raises(spkid.SpkidError, match="enrolled already"):
        spkid.enroll("new", "m", add=True, progress=False)
    assert Path("m").read_bytes() == before


@pytest.mark.parametrize(
    "system",
    [
        {"reducers": "lda", "solvers": "plda", "norm": "asnorm"},
        {"reducers": "mpca+pfa[n_components=15]", "solvers": "mine.py:Mine", "norm": "tnorm"},
    ],
)
def test_other_systems_are_stored_with_a_background(system):
    Path("mine.py").write_text("from spkid.solvers import CVM\nclass Mine(CVM): pass")
    background = "synthetic[speakers=10,utterances=3,seconds=1,seed=1]"
    spkid.enroll(write("c", range(3)), "m", background=background, **system, **SMALL)
    Path("mine.py").unlink()
    recognizer = spkid.Recognizer("m", closed_set=True, top=99)
    found = [recognizer.identify(speech(k), 16_000) for k in range(3)]
    assert [one.speaker for one in found] == NAMES
    assert len(found[0].candidates) == 3


@pytest.mark.parametrize(
    ("speakers", "settings", "message"),
    [
        ([0], {}, "at least two speakers"),
        ([0, 1], {"solvers": "cvm[kernel=rbf]"}, "cannot be stored in a model"),
        ([0, 1], {"reducers": "sklearn.decomposition:PCA"}, "installed under an entry point"),
        ([0, 1], {"solvers": "cvm,bmrm"}, "trains one system"),
    ],
)
def test_what_cannot_make_a_model_is_refused(speakers, settings, message):
    with pytest.raises(spkid.SpkidError, match=message):
        spkid.enroll(write("c", speakers, 2.0), "m", **SMALL, **settings)
    assert not Path("m").exists()


def edited(model, change):
    with zipfile.ZipFile(model) as old, zipfile.ZipFile("edited", "w") as new:
        header = json.loads(old.read("model.json"))
        change(header)
        new.writestr("model.json", json.dumps(header))
        for name in set(old.namelist()) - {"model.json"}:
            new.writestr(name, old.read(name))
    return "edited"


def test_a_model_runs_no_code_and_damage_is_named(model):
    Path("evil.py").write_text("open('ran', 'w')")
    for name in (f"{os.getcwd()}/evil.py:X", "evil:X"):  # noqa: PTH109
        with pytest.raises(spkid.SpkidError, match="not installed under an entry point"):
            spkid.Recognizer(
                edited(model, lambda h, name=name: h["design"].update(reducers=[name]))
            )
    for part in ({"reducers": ["wccn[]+evil.py:X"]}, {"solver": "evil.py:X"}):
        path = edited(model, lambda header, part=part: header["design"].update(part))
        with pytest.raises(spkid.SpkidError, match="is not installed, so enrol anew"):
            spkid.enroll("synthetic", path, add=True, progress=False)
    assert not Path("ran").exists()
    with pytest.raises(spkid.SpkidError, match="format 2, from a newer spkid"):
        spkid.Recognizer(edited(model, lambda header: header.update(format=2)))
    whole = model.read_bytes()
    for damaged in (b"", whole[:-200], whole[:9000] + bytes(50) + whole[9050:]):
        Path("damaged").write_bytes(damaged)
        with pytest.raises(spkid.SpkidError, match="damaged: is damaged"):
            spkid.Recognizer("damaged")


def test_a_model_of_format_1_still_scores_the_same_and_takes_more_speakers():
    expected = json.loads(STORED.with_suffix(".json").read_text())
    recognizer = spkid.Recognizer(STORED)
    scores = [recognizer.identify(speech(k), 16_000).score for k in range(3)]
    assert scores == pytest.approx(expected, abs=0.02)
    added = spkid.enroll(write("new", [2]), shutil.copy(STORED, "m"), add=True, progress=False)
    assert added.speakers == NAMES


def test_the_threshold_holds_on_other_chapters(data):
    """Enrolment speech alone: one chapter enrols, and the speakers' others test."""
    rows = pd.read_csv(data / "readers/manifest.csv", dtype=str).query("split == 'train'")
    rows["path"] = [data / "readers" / path for path in rows["path"]]
    sessions = rows.groupby("speaker")["session"]
    is_first, has_more = (
        rows["session"] == sessions.transform("first"),
        sessions.transform("nunique") > 1,
    )
    is_known = rows["speaker"].isin(rows["speaker"][has_more].unique()[:8])
    rows[is_known & is_first].to_csv("manifest.csv", index=False)
    spkid.enroll("manifest.csv", "m", progress=False)
    tests, others = rows[is_known & ~is_first], rows[~is_known].groupby("speaker").head(1)
    named = [one.speaker for one in spkid.identify("m", tests["path"])]
    assert np.mean(tests["speaker"] == named) > 0.7
    assert np.mean([one.speaker is None for one in spkid.identify("m", others["path"])]) > 0.75


def in_a_room(*parts):
    """With a faint noise of changing level throughout."""
    samples, random = np.concatenate(parts), np.random.default_rng(0)
    swell = 1 + 0.8 * np.sin(np.arange(len(samples)) / 2000)
    return samples + 3e-3 * parts[0].std() * swell * random.normal(size=len(samples))


def test_a_pause_is_neither_scored_nor_enrolled(model):
    recognizer, pause = spkid.Recognizer(model), np.zeros(160_000)
    alone, paused = (
        recognizer.identify(in_a_room(speech(1), *more), 16_000) for more in ([], [pause])
    )
    assert paused.score == pytest.approx(alone.score, abs=0.7)
    Path("flat").mkdir()
    soundfile.write("flat/ann.wav", in_a_room(speech(0), pause, speech(0, 1), pause), 16_000)
    soundfile.write("flat/bob.flac", speech(1), 16_000)
    done = spkid.enroll("flat", "m", **SMALL)
    assert (done.speakers, done.utterances) == (["ann", "bob"], 3)
    soundfile.write("flat/cy.wav", np.random.default_rng(0).normal(0, 0.1, 48_000), 16_000)
    with pytest.raises(spkid.SpkidError, match="no speech of cy"):
        spkid.enroll("flat", "other", **SMALL)


def test_additions_at_once_are_both_kept_and_wrong_names_are_refused(model, cli):
    Path(shutil.copy(model, "m")).chmod(0o600)
    for number in (0, 2, 3):
        soundfile.write(f"{number}.wav", speech(number, 0, 16.0), 16_000)

    def add(number, name):
        return cli("enroll", f"{number}.wav", "--model=m", "--add", "--speaker", name)

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, (2, 3), ("two", "three")))
    assert set(spkid.Recognizer("m").speakers) == {*NAMES[:2], "two", "three"}
    assert Path("m").stat().st_mode & 0o777 == 0o600
    assert "given to 'two' and to '007'" in add(0, "two").stderr
    assert "the model knows 'two'" in add(0, "Two").stderr
