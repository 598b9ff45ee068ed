"""The tables that a report reads, and the kind of value in each column."""

_CELL = "system features reducer solver params norm protocol experiment population samples repeat"
_RANKED = " ".join(f"{key} {key}_low {key}_high" for key in ("accuracy", "eer", "min_dcf10"))

#: The columns that each table must have. It may have others.
TABLES = {
    "results": f"""{_CELL} condition duration noise snr status {_RANKED} rank5 eer_interpolated
        min_dcf08 min_dcf_voxceleb min_dcf_voxsrc min_cllr act_dcf10 act_dcf08 act_dcf_voxceleb
        act_dcf_voxsrc cllr dir_far1 dir_far10 verdict p_value difference difference_low
        difference_high chosen train_seconds fit_seconds gap dimensions enrolled tests targets
        nontargets split note threads machine""",
    "curves": f"""{_CELL} run seconds passes accuracy eer min_dcf10 problem objective lower_bound
        optimum gap gap_floor threads machine""",
    "reducers": "front_end inputs outputs variance_kept iterations heywood kmo bartlett_p seconds",
    "det": "system condition p_fa p_miss",
    "cmc": "system rank accuracy",
    "distributions": "system kind low high share",
    "speakers": "system speaker tests error_rate taken_for times",
    "openset": "system far dir",
}
COLUMNS = {name: columns.split() for name, columns in TABLES.items()}

TEXT = {"system", "features", "reducer", "solver", "params", "norm", "protocol", "experiment"}
TEXT |= {"condition", "noise", "status", "verdict", "chosen", "split", "note", "machine"}
TEXT |= {"problem", "front_end", "kind", "speaker", "taken_for"}
COUNTS = {"population", "samples", "repeat", "run", "rank", "dimensions", "enrolled", "tests"}
COUNTS |= {"targets", "nontargets", "threads", "inputs", "outputs", "iterations", "heywood"}
RATES = {*_RANKED.split(), "rank5", "eer_interpolated", "dir_far1", "dir_far10", "p_value"}
RATES |= {"p_fa", "p_miss", "share", "error_rate", "far", "dir"}
WORDS = {
    "experiment": ("main", "population", "samples", "duration", "noise", "condition", "open-set"),
    "verdict": ("best", "leader", "not distinguishable", "worse", ""),
    "kind": ("target", "nontarget"),
}
