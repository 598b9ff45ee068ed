import json
from pathlib import Path

import numpy as np
import pytest
from llreval.cllr import cllr
from llreval.quick_eval import tarnon_2_eer
from sklearn.metrics import roc_curve

import spkid


@pytest.fixture
def trials():
    """Thirty synthetic speakers' key, and a good and a poor system's shuffled scores."""
    random = np.random.default_rng(0)
    model, test = np.divmod(np.arange(30 * 150), 150)
    is_target = model == test // 5
    rows = [
        f"m{m},t{t},{int(m == t // 5)},{'xy'[t % 2]}\n" for m, t in zip(model, test, strict=True)
    ]
    Path("key.csv").write_text("enrol,test,label,condition\n" + "".join(rows))
    scores = {}
    for name, shift in (("good", 4), ("poor", 1)):
        own = scores[name] = random.normal(size=len(model)) + shift * is_target
        lines = [f"m{m} t{t} {s}\n" for m, t, s in zip(model, test, own, strict=True)]
        Path(f"{name}.txt").write_text("".join(random.permutation(lines)))
    return is_target, test % 2 == 0, scores


def least_cost(is_target, scores, prior, miss=1):
    p_fa, hits, _ = roc_curve(is_target, scores)
    return (miss * prior * (1 - hits) + (1 - prior) * p_fa).min() / min(miss * prior, 1 - prior)


def test_figures_match_outside_references(trials, cli):
    is_target, is_x, scores = trials
    done = cli("score", "poor.txt", "good.txt", "--key", "key.csv", "--json", "--dcf", "0.2,3,1")
    poor, good = map(json.loads, done.stdout.splitlines())
    own = scores["good"]
    assert good["eer"] == pytest.approx(tarnon_2_eer(own[is_target], own[~is_target]), abs=1e-6)
    assert good["cllr"] == pytest.approx(cllr(own[is_target], own[~is_target]))
    assert good["eer_low"] < good["eer"] <= good["eer_interpolated"] < good["eer_high"]
    assert good["min_dcf10"] == pytest.approx(least_cost(is_target, own, 0.001))
    for prior in (0.01, 0.05):
        assert good["min_dcf"][str(prior)] == pytest.approx(least_cost(is_target, own, prior))
    expected = least_cost(is_target[is_x], own[is_x], 0.2, 3)
    assert good["conditions"]["x"]["min_dcf"]["0.2,3,1"] == pytest.approx(expected)
    assert (good["verdict"], poor["verdict"]) == ("best", "worse")
    assert not Path("results").exists()


def test_the_terminal_names_each_cost_and_the_report_is_not_overwritten(trials, cli):
    arguments = "score", "good.txt", "--key", "key.csv", "--dcf", "0.2", "--out", "out"
    lines = cli(*arguments).stdout.splitlines()
    cost = least_cost(trials[0], trials[2]["good"], 0.2)
    assert f"minDCF {cost:.3f} C_miss=1, C_fa=1, P_tar=0.2" in [" ".join(x.split()) for x in lines]
    assert json.loads(Path("out/run.json").read_text())["task"] == "scores"
    assert "By condition" in Path("out/report.html").read_text("utf-8")
    again = cli(*arguments)
    assert (again.returncode, "already holds" in again.stderr) == (2, True)


def test_the_order_of_the_key_changes_nothing(trials):
    first = spkid.score("good.txt", "key.csv").figures
    header, *lines = Path("key.csv").read_text().splitlines()
    Path("key.csv").write_text("\n".join([header, *lines[::-1]]))
    (second,) = spkid.score("good.txt", "key.csv").figures
    for name in ("eer", "eer_low", "eer_high", "min_dcf10_high"):
        assert second[name] == first[0][name]


@pytest.mark.parametrize(
    ("text", "expected", "warning"),
    [
        ("a b 1 target\na c 1 nontarget\n", {"eer": 0.5, "min_dcf10": 1}, "one false alarm"),
        ("a b -inf target\na c inf nontarget\n", {"cllr": None}, "negate distances"),
        ("a b 1 target\na c 0 nontarget\n", {"eer": 0, "eer_low": None}, "key's own labels"),
        ("2 target\n3 target\n0 nontarget\n", {"eer": 0, "eer_high": None}, "names no trials"),
    ],
)
def test_odd_scores_give_valid_json_and_a_warning(text, expected, warning):
    Path("s").write_text(text)
    (figures,) = json.loads(json.dumps(spkid.score("s").figures, allow_nan=False))
    assert {name: figures[name] for name in expected} == expected
    assert warning in " ".join(figures["warnings"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scores": "good.txt"}, "give a list that does as --key"),
        ({"scores": "gone.txt"}, "No such file"),
        ({"scores": ["good.txt"] * 2}, "given twice"),
        ({"scores": "good.txt", "key": "targets"}, "has no non-target trial"),
        ({"scores": "good.txt", "dcf": ["1.5"]}, "between 0 and 1"),
        ({"scores": "good.txt", "dcf": ["0,01"]}, "such as 0.01,10,1"),
        ({"scores": "good.txt", "metric": "err"}, "did you mean 'eer'"),
    ],
)
def test_bad_input_names_the_cause(trials, arguments, message):
    Path("targets").write_text("m0 t0 target\n")
    with pytest.raises(spkid.SpkidError, match=message):
        spkid.score(**arguments)
