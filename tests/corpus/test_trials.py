from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from spkid import SpkidError
from spkid.corpus.trials import (
    Trials,
    cells,
    read_scores,
    read_trials,
    score_files,
    trial_speakers,
)


@pytest.fixture(params=[0, cells._FEW], ids=["as many", "as few"])
def _either_parser(request, monkeypatch):
    monkeypatch.setattr(cells, "_FEW", request.param)


def file(text, name="list"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def pairs(trials):
    sides = zip(trials.model, trials.test, strict=True)
    return [(trials.models[model], trials.tests[test]) for model, test in sides]


KALDI = "007 José target\n7 José nontarget\n007 NA nontarget\n"
CSV = "enrol,test,label\n" + KALDI.replace(" ", ",")
SCORES = "7 José -1.5\n007 NA 0\n007 José 2.25\n"
PAIRS = [("007", "José"), ("7", "José"), ("007", "NA")]


@pytest.mark.parametrize(
    ("text", "form"),
    [
        (KALDI, "Kaldi"),
        ("\ufeff" + KALDI.replace("\n", "\r\n").replace("é", "e\u0301"), "Kaldi"),
        (KALDI.replace("\n", "\r").rstrip(), "Kaldi"),
        (KALDI.replace("\n", " \n\n ").replace(" ", "  "), "Kaldi"),
        (KALDI.replace(" ", "\t"), "Kaldi"),
        (KALDI.replace(" ", "\t", 2).upper().replace("OSÉ", "osé"), "Kaldi"),
        (KALDI.replace(" ", "\xa0"), "Kaldi"),
        ("# three word comment\n" + KALDI.replace("007", '"007"'), "Kaldi"),
        (KALDI.replace("nontarget", "0").replace("target", "1"), "Kaldi"),
        ("1 007 José\n0 7 José\n0 007 NA\n", "VoxCeleb"),
        (KALDI.replace(" ", ", "), "CSV"),
        (CSV, "CSV"),
        (CSV.replace("label", "answer"), "CSV"),
        ("# " + CSV.replace(",", " "), "CSV"),
        ("My trials, 2026\n\n" + CSV.replace("\n", "\n,,\n"), "CSV"),
        (CSV.replace(",", " ; ").replace("enrol", "Model ID").replace("\n", ";;\n"), "CSV"),
        (CSV.replace("\n7,", "\nenrol,test,label\n7,"), "CSV"),
        (
            CSV.replace("enrol,test", " enrol,test").replace("\n7,", "\n enrol,test,label\n7,"),
            "CSV",
        ),
        (",target,path1,path2\n0,TRUE,007,José\n1,FALSE,7,José\n2,FALSE,007,NA\n", "CSV"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text, form):
    trials = read_trials(file(text))
    assert (pairs(trials), trials.is_target.tolist()) == (PAIRS, [True, False, False])
    assert trials.form == form


@pytest.mark.parametrize(
    "text", ["utt1 utt2 target\nutt1 utt3 nontarget", "utt1 utt2\nutt1 utt3", "utt1,utt2,1\nx,y,0"]
)
def test_a_first_trial_is_never_taken_for_a_header(text):
    assert pairs(read_trials(file(text)))[0] == ("utt1", "utt2")


@pytest.mark.parametrize("text", ["enrol.wav test.wav\na b\n", "model test target\nmodel b imp\n"])
def test_nor_is_one_whose_names_are_a_headers(text):
    assert len(read_trials(file(text))) == 2


def test_bare_pairs_have_no_key_and_a_column_gives_conditions():
    assert read_trials(file("a.wav b.wav\na.wav c.wav\n")).is_target is None
    trials = read_trials(file("enrol,test,condition\na,b,tel\na,c,\na,d,mic\n"))
    found = {name: is_in.tolist() for name, is_in in trials.conditions.items()}
    assert found == {"mic": [False, False, True], "tel": [True, False, False]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no trials"),
        ("enrol,test\n", "lists no trials"),
        ("a\nb\n", "line 1: expected a line such as 'enrol test label'"),
        ("a b target\n\na c traget\na d target\n", "line 3: 'traget' is not a label"),
        ("a b target\na c\na d target\n", "line 2: other lines have 3 values"),
        ("a b target\n a c\na d target\n", "line 2: other lines have 3 values"),
        ("a b target\na c \na d target\n", "line 2: '' is not a label"),
        ("enrol,test,label\na,,1\n", "line 2: a name is empty"),
        ('enrol,test\na,"b\nc,d\n', "line 2: a quotation mark is never closed"),
        ("enrol,model,test\na,b,c\n", "enrol, model could each be the model"),
        ("who,whom,what\na,b,1\na,c,0\n", "line 1: 'what' .* a header's names are"),
        ("a b 1\na c 0\na b 1\na b 1\n", "more than once: 'a b';"),
        ("a b 1\na c 0\na b 0\n", "both target and non-target: 'a b'"),
        ("1 5 0\n0 6 1\n", "could be 'enrol test label' or 'label enrol test'"),
        ("a b 1\na c 0\na d -1\n", "both 0 and -1"),
        (b"Jos\xe9 b 1\n", "line 1: not UTF-8"),
        ("a b 1\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_list_names_the_cause(text, message):
    with pytest.raises(SpkidError, match=message):
        read_trials(file(text))


@pytest.mark.parametrize(
    "text",
    [
        SCORES,
        SCORES.replace(".", ","),
        SCORES.replace("-", "−").replace("2.25", "+2.25E+00"),
        "-1.5 7 José\n0 007 NA\n2.25 007 José\n",
        "Score;Test;Enroll\n-1,5;José;7\n0;NA;007\n2,25;José;007\n",
        "7 José -1.5 nontarget\n007 NA 0 nontarget\n007 José 2.25 target\n",
        "7 José 0 -1.5\n007 NA 0 0\n007 José 1 2.25\n",
        SCORES.replace("José", "wav\\José.wav"),
    ],
)
@pytest.mark.usefixtures("_either_parser")
def test_scores_are_joined_by_trial(text):
    trials, scores = read_scores(file(text, "scores"), file(KALDI))
    assert (pairs(trials), scores.tolist(), trials.warnings) == (PAIRS, [2.25, -1.5, 0], [])


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("1 2 target\n1 3 nontarget\n", "1 3 0\n1 2 1\n", [1, 0]),
        ("1 2 target\n1 3 nontarget\n", "0 1 3\n1 1 2\n", [1, 0]),
        ("1 10 20\n0 10 30\n", "10 30 -inf\n10 20 inf\n", [np.inf, -np.inf]),
        ("a b 1\nb a 0\n", "a;b;1.200,5\nb;a;-0,125\n", [1200.5, -0.125]),
        ("a b 1\nb a 0\n", 'enrol,test,llr\na,b,"1,200.5"\nb,a,1.125\n', [1200.5, 1.125]),
        ("a b 1\nb a 0\n", "b a 2\na b 1\n", [1, 2]),
        ("a b 1\nb a 0\n", "a b 1 0\nb a 0 1\n", [0, 1]),
        ("1.5 2.5 target\n1.5 3.5 nontarget\n", "1.5 3.5 0.1\n1.5 2.5 0.9\n", [0.9, 0.1]),
        ("1 id1/v/1.wav id2/v/1.wav\n", "id1-v-1 id2-v-1 0.1", [0.1]),
    ],
)
def test_the_key_settles_which_column_is_the_score(key, text, expected):
    assert read_scores(file(text, "scores"), file(key))[1].tolist() == expected


def test_swapped_sides_and_spare_scores_are_reported():
    text = "José 7 -1.5\nNA 007 0\nJosé 007 2.25\nx y 9\n"
    trials, scores = read_scores(file(text, "scores"), file(KALDI))
    assert scores.tolist() == [2.25, -1.5, 0]
    assert ["test first" in trials.warnings[0], "1 more" in trials.warnings[1]] == [True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCORES.replace("007 NA 0\n", ""), "no score for 1 of the 3 trials in list: '007 NA'"),
        (SCORES.replace("007 NA", "7 NA"), "'007 NA'. Its trials that are not in the key: '7 NA'"),
        (SCORES.replace("007 NA", "NA 007"), "only with enrol and test swapped"),
        (SCORES + "7 José 3\n", "more than once: '7 José'"),
        (SCORES.replace("007 NA", "7 José"), "more than once: '7 José'"),
        (SCORES.replace(" 0\n", " nan\n"), "line 2: the score is NaN for '007 NA'"),
        (SCORES.replace(" 0\n", " NA\n"), "line 2: 'NA' is not a score"),
        ("enrol,test,score\n7,José,\n", "line 2: '' is not a score"),
        ("7;José;0,5\n007;NA;2.000\n007;José;3\n", "line 2: .* decimals or thousands"),
        ("7;José;1,500\n007;NA;2\n007;José;3\n", "line 1: .* decimals or thousands"),
        (SCORES.replace("\n", " target\n"), "labels contradict list for '7 José', '007 NA'"),
        ("0.5 target\n0.1 nontarget\n0.2 nontarget\n", "never joined by line"),
        ("0.5\n0.1\n0.2\n", "expected a line such as 'enrol test score'"),
        ("enrol,test,distance\n7,José,1\n", "no column is named score"),
    ],
)
@pytest.mark.usefixtures("_either_parser")
def test_faulty_scores_name_the_cause(text, message):
    with pytest.raises(SpkidError, match=message):
        read_scores(file(text, "scores"), file(KALDI))


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize("text", ["1_000", "0x10", "1e"])
def test_only_decimal_numbers_are_scores(text):
    with pytest.raises(SpkidError, match=f"line 2: '{text}' is not a score"):
        read_scores(file(f"enrol,test,score\na,b,{text}\na,c,1\n"))


def test_one_score_never_serves_two_of_the_keys_names():
    key = file("m a/1.wav target\nm b/1.wav nontarget\n")
    with pytest.raises(SpkidError, match="no score for 2 of"):
        read_scores(file("m 1.wav 0.5\n", "scores"), key)


def test_a_file_may_carry_its_own_labels():
    for text in ("0.5 target\n0.5 nontarget\n", "1 0,5\n0 0,5\n", "1 a b 0.5\n0 a c 0.5\n"):
        trials, scores = read_scores(file(text))
        assert (trials.is_target.tolist(), scores.tolist()) == ([True, False], [0.5, 0.5])
    with pytest.raises(SpkidError, match="could be 'enrol test score label' or"):
        read_scores(file("a b 1 0\na c 0 1\n"))


def random_trials(random, form, names, count):
    codes = random.choice(len(names) ** 2, count, replace=False)
    model, test = np.divmod(codes, len(names))
    return Trials(Path("list"), form, names, names, model, test, random.random(count) < 0.3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["Kaldi", "VoxCeleb", "CSV"])
@pytest.mark.usefixtures("_either_parser")
def test_written_scores_read_back_exactly_in_any_order(form, seed):
    random = np.random.default_rng(seed)
    names = ["007", "7", "NA", "0", "1", "é", "nan", "a#b", "x;y"] + [f"u{n}" for n in range(30)]
    if form == "CSV" or seed == 3:
        names += ["=1+1", "-x", "'=q", "'", "a b", 'say "x"', "c,d", "# e", "enrol"]
    trials = random_trials(random, form, names, [60, 1200][seed % 2])
    scores = random.normal(size=len(trials)) * 10.0 ** random.integers(-9, 9, len(trials))
    scores[:4] = 0, 1, np.inf, -np.inf
    scores = scores.astype([np.float32, np.float64][seed // 2])
    ((name, text),) = score_files(trials, scores, "scores").items()
    lines = text.splitlines()
    header = [lines.pop(0)] if name.endswith(".csv") else []
    assert not header or not any(line.lstrip('"').startswith(("=", "-")) for line in lines)
    found = read_scores(file("\n".join([*header, *random.permutation(lines)]), name), trials)[1]
    assert np.array_equal(found.astype(scores.dtype), scores)


def test_each_community_gets_its_own_form():
    for key, line in (("a b target\n", "a b 0.25\n"), ("1 a b\n", "0.25 a b\n")):
        assert score_files(read_trials(file(key)), np.array([0.25]), "s") == {"s.txt": line}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\r", " \n"])
def test_many_names_of_any_length_are_told_apart(end, monkeypatch):
    monkeypatch.setattr(cells, "_BATCH", 100)
    random = np.random.default_rng(0)
    names = ["n" + "".join(random.choice(list("aé0"), random.integers(30))) for _ in range(3000)]
    listed = list(dict.fromkeys(map(tuple, np.array(names)[random.integers(3000, size=(9000, 2))])))
    trials = read_trials(file(end.join(map(" ".join, listed))))
    assert pairs(trials) == listed
    assert trials.tests == list(dict.fromkeys(test for _, test in listed))


def speakers(text):
    models, tests, names = trial_speakers(read_trials(file(text)))
    return [names[number] for number in models], [names[number] for number in tests]


def test_speakers_come_from_names_that_bear_the_key_out():
    assert speakers("wav/id10001/v/1.wav id10002-v-1\n") == (["id10001"], ["id10002"])
    assert speakers("1 a/1 a/2\n0 a/3 b/1\n") == (["a", "a"], ["a", "b"])
    assert speakers("19 19-2-1 target\n19 20-2-1 nontarget\n") == (["19"], ["19", "20"])
    assert speakers("1 a/1 b/2\n0 b/2 b/1\n") == (["a/1", "a/1"], ["a/1", "b/1"])


def test_numbered_models_and_tests_are_not_taken_for_the_same_utterances():
    text = "1 2 target\n2 1 target\n1 1 nontarget\n2 2 nontarget\n"
    assert speakers(text) == (["1", "2"], ["1", "2"])


@pytest.mark.parametrize("seed", range(5))
def test_otherwise_speakers_are_the_components_of_the_target_trials(seed):
    random = np.random.default_rng(seed)
    model, test = random.integers(300, size=(2, 330))
    names = [[f"{side}{n}" for n in range(300)] for side in "mt"]
    trials = Trials(Path(), "Kaldi", *names, model, test, np.ones(330, bool))
    found = np.concatenate(trial_speakers(trials)[:2])
    _, expected = connected_components(coo_array((np.ones(330), (model, test + 300)), (600, 600)))
    assert np.array_equal(found[:, None] == found, expected[:, None] == expected)
