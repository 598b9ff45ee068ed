from pathlib import Path

import numpy as np
import pytest

from spkid import SpkidError
from spkid.corpus import Clip, load_corpus
from spkid.corpus.trials import bind, read_scores, read_trials, score_files


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")


def bound(text, *files, source="c"):
    write({"list": text} | {f"c/{name}": "" for name in files})
    return bind(read_trials("list"), load_corpus(source, labelled=False))


@pytest.mark.parametrize(
    "name",
    [
        "b/v/1.wav",
        "c/b/v/1.wav",
        "./b/v/1",
        "b\\v\\1.FLAC",
        "../c/b/v/1.wav",
        "b-v-1",
        "{}/b/v/1.wav",
    ],
)
def test_a_path_is_found_however_it_is_spelt(name):
    found = bound(f"0 a/v/1.wav {name.format(Path('c').absolute())}\n", "a/v/1.wav", "b/v/1.wav")
    assert (found.enrolments[0].tolist(), found.rows.tolist()) == ([0], [1])
    assert (found.speakers, found.warnings) == (["a", "b"], [])


def test_the_closest_match_wins():
    found = bound("a/1.flac a/1.wav\n", "a/1.flac", "a/1.wav", "x/a/1.wav")
    assert (found.enrolments[0].tolist(), found.rows.tolist()) == ([0], [1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a/1.wav b/7.wav\nq.wav b/1.wav\n", r"2 names are not in c: b/7\.wav, q\.wav"),
        ("a/1.wav 1.wav\n", r"each fit several utterances of c: 1\.wav"),
        ("a a/1.wav\n", "nothing to enrol these speakers from.*: a"),
        ("a/1.wav 7\n", "not in c: 7"),
    ],
)
def test_a_name_that_is_not_one_utterance_is_refused(text, message):
    with pytest.raises(SpkidError, match=message):
        bound(text, "a/1.wav", "b/1.wav", "b/007.wav")


def test_a_speaker_enrols_from_its_untested_or_its_train_utterances():
    text = "19 19/c.wav target\n19 20/19.wav nontarget\n"
    found = bound(text, "19/a.wav", "19/b.wav", "19/c.wav", "20/19.wav")
    assert found.enrolments[0].tolist() == [0, 1]
    write(dict.fromkeys(["d/test/19/a.wav", "d/test/19/c.wav", "d/test/20/19.wav"], ""))
    write({"d/train/19/b.wav": ""})
    assert bound(text, source="d").enrolments[0].tolist() == [3]


def test_names_come_from_manifests_and_archives():
    write({"m.csv": "ID,path\nx,a.wav\ny,b.wav\n"})
    np.savez("e.npz", embeddings=np.eye(2), ids=["x", "y"])
    for source in ("m.csv", "e.npz"):
        found = bound("y x target\n", source=source)
        assert (found.enrolments[0].tolist(), found.rows.tolist()) == ([1], [0])
        assert found.model_speaker.tolist() == found.test_speaker.tolist() == [0]


def test_models_that_could_be_speakers_or_utterances_are_refused():
    np.savez("e.npz", embeddings=np.eye(4), ids=range(4), speakers=[0, 0, 1, 1])
    with pytest.raises(SpkidError, match="could be speakers or utterances"):
        bound("0 1 target\n1 3 target\n", source="e.npz")


def test_a_key_that_contradicts_the_corpus_is_followed_with_a_warning():
    others = [f"z/{n}.wav" for n in range(20)]
    text = "1 a/1.wav b/1.wav\n" + "".join(f"0 a/1.wav {name}\n" for name in others)
    found = bound(text, "a/1.wav", "b/1.wav", *others)
    assert found.speakers == ["a", "z"]
    assert found.test_speaker.tolist() == [0] + [1] * 20
    assert "1 target trial is between two speakers" in found.warnings[0]


def test_a_folder_that_is_no_speaker_leaves_the_speakers_to_the_key():
    found = bound("1 p q\n0 p r\n", "wav/p.wav", "wav/q.wav", "wav/r.wav")
    assert found.test_speaker.tolist() == [0, 1]


N = ",N" * 7
SRE10 = {
    "train/core.trn": "11 f phone/aaa.sph:A\n12 m phone/aaa.sph:B\n13 m phone/nnn.sph:A\n",
    "trials/core-core.ndx": "11 f phone/bbb.sph:B\n12 m phone/ccc.sph:A\n",
    "keys/core.modelkey.csv": "model,speaker\n11,ann\n12,bob\n13,NOT_SCORED\n",
    "keys/core-core.trialkey.csv": (
        "model,segment,channel,answer,scored,1,2,3,4,5,6,7,8,9\n"
        f"11,bbb,b,target,Y,Y,N{N}\n11,bbb,a,nontarget,Y,Y,N{N}\n"
        f"13,ccc,a,nontarget,N,N,N{N}\n12,ccc,a,target,Y,N,Y{N}\n12,aaa,a,nontarget,Y,Y,Y{N}\n"
    ),
    **{f"data/phone/{name}.sph": "" for name in ("aaa", "bbb", "ccc", "nnn")},
}
KEY = "sre/keys/core-core.trialkey.csv"


@pytest.fixture
def sre10():
    write({f"sre/{name}": text for name, text in SRE10.items()})


@pytest.mark.usefixtures("sre10")
class TestSre10:
    @pytest.mark.parametrize("skipped", [0, 1])
    def test_the_key_gives_scored_trials_and_nine_conditions(self, skipped):
        write({KEY: "".join(Path(KEY).read_text().splitlines(True)[skipped:])})
        trials = read_trials(KEY)
        assert [trials.tests[test] for test in trials.test] == ["bbb_B", "bbb_A", "ccc_A", "aaa_A"]
        assert (trials.models, trials.is_target.tolist()) == (["11", "12"], [1, 0, 1, 0])
        assert list(trials.conditions) == [f"c{n}" for n in range(1, 10)]
        assert trials.conditions["c2"].tolist() == [0, 0, 1, 1]
        assert trials.warnings[0].startswith("1 trial is marked as not scored")

    @pytest.mark.parametrize("source", ["sre", KEY])
    def test_as_a_corpus_models_enrol_and_targets_test(self, source):
        found = [
            (u.speaker, u.split, u.sound.path.stem, u.sound.channel)
            for u in load_corpus(source).utterances
        ]
        assert found == [
            *(("ann", "train", "aaa", 0), ("bob", "train", "aaa", 1)),
            *(("ann", "test", "bbb", 1), ("bob", "test", "ccc", 0)),
        ]

    @pytest.mark.parametrize("path", [KEY, "sre/trials/core-core.ndx"])
    def test_lists_bind_to_the_right_channels(self, path, tmp_path):
        corpus = load_corpus("sre", labelled=False)
        found = bind(read_trials(path), corpus)
        rows = found.enrolments[1][0], found.rows[0]
        assert [corpus.utterances[row].sound for row in rows] == [
            Clip(tmp_path / f"sre/data/phone/{name}.sph", channel=1) for name in ("aaa", "bbb")
        ]
        assert [found.speakers[number] for number in found.model_speaker] == ["ann", "bob"]

    def test_scores_are_written_for_nist_and_kaldi_and_read_back(self):
        scores = np.array([7.5, -1, 2, 0])
        files = score_files(read_trials(KEY), scores, "s")
        assert files["s.nist.txt"].startswith("core core f 11 bbb b t 7.5\ncore core f 11 bbb a f")
        assert files["s.txt"].startswith("11 bbb_B 7.5\n")
        write(files | {"all.txt": files["s.txt"] + "13 ccc_A 9\n"})
        for name in (*files, "all.txt"):
            trials, found = read_scores(name, KEY)
            assert (found.tolist(), len(trials.warnings)) == (scores.tolist(), 1)

    @pytest.mark.parametrize("name", ["train/core.trn", "keys/core.modelkey.csv"])
    def test_a_model_that_its_lists_lack_is_named(self, name):
        write({f"sre/{name}": SRE10[name].replace("12", "99")})
        with pytest.raises(SpkidError, match=r"these models of core-core\.trialkey\.csv: 12"):
            load_corpus("sre")

    def test_missing_audio_is_named_and_a_converted_copy_is_preferred(self):
        write({"sre/wav/aaa.wav": ""})
        assert load_corpus("sre").utterances[0].sound.path.name == "aaa.wav"
        Path("sre/data/phone/ccc.sph").unlink()
        with pytest.raises(SpkidError, match="no audio for the segments ccc"):
            load_corpus("sre")


def test_real_embeddings_and_audio_answer_to_the_same_list(data):
    text = "1272 1272-141231-0000 target\n1272-128104-0000 1272-128104-0002 target\n"
    found = [bound(text, source=data / name) for name in ("readers", "readers-resemblyzer.npz")]
    assert [len(rows) for rows in found[0].enrolments] == [20, 1]
    assert found[0].rows.tolist() == found[1].rows.tolist()
