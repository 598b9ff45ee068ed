import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from spkid.solvers import BMRM, CVM, FOBOS, PLDA, Cosine, DualCD, Pegasos
from spkid.solvers.liblinear import Liblinear
from spkid.solvers.sklearn_sgd import SklearnSGD

from spkid.features import MFCC, Embeddings, LiteralPitch, Pitch, Spectrum
from spkid.reducers import LDA, MLFA, MPCA, PCA, PFA, WCCN, NoReduction
from spkid.sparse import KernelPAClassifier, KNNClassifier, SRNBSClassifier

ESTIMATORS = [
    *(
        Pegasos(),
        BMRM(),
        FOBOS(),
        CVM(),
        DualCD(),
        Cosine(),
        PLDA(),
        Liblinear(loss="squared_hinge", dual=False),
        SklearnSGD(),
    ),
    *(CVM(kernel="rbf"), FOBOS(penalty="l1", max_iter=300), FOBOS(penalty="l1/l2", max_iter=300)),
    *(SRNBSClassifier(), SRNBSClassifier(second="pa"), SRNBSClassifier(second="pairs")),
    *(KNNClassifier(5), KernelPAClassifier(gamma=0.5)),
    *(MPCA(), PFA(), MLFA(), PCA(), PCA(0.9), LDA(), WCCN(), NoReduction()),
    *(Pitch(), LiteralPitch(), Spectrum(), MFCC(), Embeddings()),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.filterwarnings("ignore::spkid.reducers.HeywoodWarning")
def test_a_pipeline_can_be_tuned(vectors):
    X, y = vectors(6, 30, spread=1.2)
    grid = {"pfa__n_components": [1, 6], "bmrm__C": [1.0]}
    search = GridSearchCV(make_pipeline(PFA(), BMRM()), grid, cv=3).fit(X, y)
    assert search.best_params_["pfa__n_components"] == 6
    assert search.best_score_ > 0.9
