from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC
from spkid.solvers import DualCD

from spkid import SpkidError, bench
from spkid.harness.identification.task import AUDIO
from spkid.harness.plugins import resolve
from spkid.harness.settings import spec
from spkid.harness.settings.study import BenchStudy, make_study
from spkid.harness.systems.grid import make_grid
from spkid.reducers import MPCA


def plan(source=None, **settings):
    return make_grid(make_study(BenchStudy, source, settings), AUDIO, resolve)


def test_the_default_grid_is_the_papers_beside_mfcc():
    names = [system.name for system in plan()[1]]
    assert len(names) == 24
    assert (names[0], names[-1]) == ("pitch / mpca / pegasos", "mfcc / mlfa / cvm")


def test_parameters_add_axes_and_reducers_chain():
    _, made = plan(
        features="mfcc", reducers="mpca[n_components=(2,9)]+pfa", solvers=["BMRM[C=0.1,1],cvm"]
    )
    front = "mfcc / mpca[n_components=(2, 9)]+pfa / "
    assert [s.name for s in made] == [front + end for end in ("bmrm[C=0.1]", "bmrm", "cvm")]
    assert made[0].systems[0].solver.build().C == 0.1


def test_a_resolved_study_gives_the_same_plan():
    first = plan(
        "synthetic[speakers=6]", solvers="fobos[penalty=l1/l2,C=1e+3,2]", samples="all", seed=4
    )
    Path("study.toml").write_text(first[0].to_toml())
    second = plan("study.toml")
    assert second == first
    assert "batch_size=16" in second[0].solvers[0]


def test_paths_in_a_study_are_its_own_and_flags_win(tmp_path):
    Path("sub").mkdir()
    Path("sub/s.toml").write_text(
        '\ufeffcorpus = "../c"\r\nsolvers = "p.py:P[C=2]"\r\nseed = 1\r\n'
    )
    study = make_study(BenchStudy, "sub/s.toml", {"seed": 2, "jobs": None})
    assert (study.corpus, study.seed) == (str(tmp_path / "c"), 2)
    assert study.solvers == [f"{tmp_path}/sub/p.py:P[C=2]"]


@pytest.mark.parametrize("seed", range(20))
def test_any_value_survives_the_notation(seed):
    random = np.random.default_rng(seed)
    text = "".join(random.choice(list("a1,=[]()'\" +\\{"), 6))
    params = {"a": text, "b": (1, 2), "c": None, "d": "none", "e": {0: 2.5}, "f": "1", "g": 1e-9}
    (written,) = spec.split(spec.write("x", params), ",")
    assert spec.parse(written) == ("x", [params])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"solvers": "pegasus"}, "unknown solver 'pegasus' .did you mean 'pegasos'"),
        ({"solvers": "bmrm[c=1]"}, "unknown parameter 'c'"),
        ({"solvers": "bmrm[C=-1]"}, "'C' parameter of BMRM must be"),
        ({"solvers": "bmrm[C=1"}, "brackets"),
        ({"solvers": "bmrm[3]"}, "name=value"),
        ({"solvers": "nowhere.py:X"}, "cannot load .*nowhere.py"),
        ({"solvers": "sklearn.decomposition:PCA"}, "is no solver"),
        ({"solvers": ""}, "solvers cannot be"),
        ({"reducers": "+"}, "chain of reducers is empty"),
        ({"solvers": "liblinear[dual=false]"}, "only for loss=squared_hinge"),
        ({"tune": "c"}, "tune: unknown parameter 'c'"),
        ({"tune": "tol"}, "give the values to choose from"),
        ({"fuse": "norm"}, "no two systems differ"),
        ({"trials": "x"}, "a setting of spkid verify alone"),
        (
            {
                "solvers": f"cvm[C={','.join(map(str, range(1, 200)))}]",
                "norm": f"asnorm[top={','.join(map(str, range(2, 200)))}]",
            },
            "the limit is 100,000",
        ),
        ({"norm": "z"}, "unknown norm"),
        ({"solver": "cvm"}, "unknown setting 'solver' .did you mean 'solvers'"),
        ({"populations": "10,x"}, "populations cannot be 'x'"),
        ({"populations": [1]}, "populations cannot be 1"),
        ({"jobs": 0}, "jobs cannot be 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(SpkidError, match=message):
        plan(**settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2\nnew = 1", "newer spkid"),
        ("seed = ", "not valid TOML.*"),
        ("sed = 1", "s.toml: unknown setting 'sed'"),
    ],
)
def test_bad_study_files_are_named(text, message):
    Path("s.toml").write_text(text)
    with pytest.raises(SpkidError, match=message):
        plan("s.toml")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": "embeddings"}, "holds audio"),
        ({"solvers": "cvm[class_weight={0:2}]"}, "no speaker is named 0"),
    ],
)
def test_settings_that_do_not_fit_the_corpus_are_named(settings, message):
    with pytest.raises(SpkidError, match=message):
        bench(**settings)


def test_classes_and_estimators_stand_for_their_names(tmp_path, monkeypatch):
    (tmp_path / "near_ones.py").write_text("class Near:\n    def fit(self): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    given = {
        "reducers": MPCA((3, 2)),
        "solvers": [DualCD(C=np.float64(0.5)), "bmrm", SVC, import_module("near_ones").Near],
    }
    study = make_study(BenchStudy, None, given)
    assert resolve("reducer", *study.reducers)[0].label == "mpca[n_components=(3, 2)]"
    assert resolve("solver", study.solvers[0])[0].label == "dualcd[C=0.5]"
    assert study.solvers[1:] == ["bmrm", f"{SVC.__module__}:SVC", f"{tmp_path}/near_ones.py:Near"]


def test_what_no_other_process_could_build_is_refused_with_the_remedy():
    class Local(DualCD): ...

    for solver, remedy in ((Local, "writefile"), (SVC(kernel=np.dot), "in a subclass")):
        with pytest.raises(SpkidError, match=remedy):
            make_study(BenchStudy, None, {"solvers": solver})
    with pytest.raises(SpkidError, match=r"as in mine\.py:Class"):
        resolve("solver", "mine.py")
