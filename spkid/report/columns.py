"""A run's tables, their columns, and the kind of value in each."""

from spkid.report.metrics import POINTS

_CELL = "system features reducer solver params norm protocol experiment population samples repeat"
_ESTIMATED = " ".join(
    f"{key} {key}_low {key}_high" for key in ("accuracy", "eer", *(f"min_{p}" for p in POINTS))
)
_TABLES = {
    "results": f"""{_CELL} condition duration noise snr status {_ESTIMATED} rank5 eer_interpolated
        min_cllr cllr dir_far1 dir_far10 {" ".join(f"act_{point}" for point in POINTS)} verdict
        p_value difference difference_low difference_high chosen train_seconds fit_seconds gap
        dimensions enrolled tests targets nontargets split scores note threads machine""",
    "curves": f"""{_CELL} run seconds passes accuracy eer min_dcf10 problem objective lower_bound
        optimum gap gap_floor threads machine""",
    "reducers": "front_end inputs outputs variance_kept iterations heywood kmo bartlett_p seconds",
    "det": "system condition p_fa p_miss",
    "cmc": "system rank accuracy",
    "distributions": "system kind low high share",
    "speakers": "system speaker tests error_rate taken_for times",
    "openset": "system far dir",
}
COLUMNS = {name: columns.split() for name, columns in _TABLES.items()}

TEXT = {"system", "features", "reducer", "solver", "params", "norm", "protocol", "experiment"}
TEXT |= {"condition", "noise", "status", "verdict", "chosen", "split", "note", "machine"}
TEXT |= {"problem", "front_end", "kind", "speaker", "taken_for", "scores"}
COUNTS = {"population", "samples", "repeat", "run", "rank", "dimensions", "enrolled", "tests"}
COUNTS |= {
    "targets",
    "nontargets",
    "threads",
    "inputs",
    "outputs",
    "iterations",
    "heywood",
    "times",
}
RATES = {*_ESTIMATED.split(), "rank5", "eer_interpolated", "dir_far1", "dir_far10", "p_value"}
RATES |= {"p_fa", "p_miss", "share", "error_rate", "far", "dir"}
WORDS = {
    "experiment": ("main", "population", "samples", "duration", "noise", "condition", "open-set"),
    "verdict": ("best", "leader", "not distinguishable", "worse", ""),
    "kind": ("target", "nontarget"),
}
