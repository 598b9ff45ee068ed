"""Named settings. Any that a study gives itself come first."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "features": ["pitch"],
        "reducers": ["mpca", "pfa", "mlfa"],
        "solvers": ["pegasos", "bmrm", "fobos", "cvm"],
    },
    "best": {
        "features": [
            "covariance+covariance-linear+supervector+supervector-centred+supervector-fine"
        ],
        "reducers": ["wccn"],
        "solvers": ["cvm[C=10.0,tol=0.01]"],
        "norm": ["tnorm[top=40]"],
        "augment": 1,
        "populations": [],
        "samples": [],
        "repeats": 1,
    },
}
