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
_PHONE_TABLES = {
    "results": """system classifier params experiment training noise snr status accuracy
        accuracy_low accuracy_high verdict p_value difference difference_low difference_high
        ms_per_segment search_ms classify_ms fit_seconds support_share dimensions segments tests
        note threads machine""",
    "shortlists": "system rank within accuracy",
    "pairs": "system other only_system only_other p_value",
    "confusions": "system truth taken_for times",
}
BANDS = [f"band{number}" for number in range(1, 24)]
_DIGIT_TABLES = {
    "results": """system recogniser params experiment noise snr status word_accuracy
        word_accuracy_low word_accuracy_high verdict p_value difference difference_low
        difference_high words substitutions deletions insertions estimated_snr times_real_time
        fit_seconds window hop exemplars noise_exemplars dictionary speech_sparsity noise_sparsity
        iterations precision device note threads machine""",
    "transcripts": "system noise snr utterance said heard errors",
    "separation": f"system noise snr said part frame {' '.join(BANDS)}",
}
COLUMNS, PHONE_COLUMNS, DIGIT_COLUMNS = (
    {name: columns.split() for name, columns in tables.items()}
    for tables in (_TABLES, _PHONE_TABLES, _DIGIT_TABLES)
)


def tables_of(task: str) -> dict[str, list[str]]:
    return {"phones": PHONE_COLUMNS, "digits": DIGIT_COLUMNS}.get(task, COLUMNS)


TEXT = {"system", "features", "reducer", "solver", "params", "norm", "protocol", "experiment"}
TEXT |= {"condition", "noise", "status", "verdict", "chosen", "split", "note", "machine"}
TEXT |= {"problem", "front_end", "kind", "speaker", "taken_for", "scores"}
TEXT |= {"classifier", "training", "other", "truth"}
TEXT |= {"recogniser", "dictionary", "precision", "device", "utterance", "said", "heard", "part"}
COUNTS = {"population", "samples", "repeat", "run", "rank", "dimensions", "enrolled", "tests"}
COUNTS |= {"targets", "nontargets", "threads", "times"}
COUNTS |= {"inputs", "outputs", "iterations", "heywood"}
COUNTS |= {"segments", "only_system", "only_other"}
COUNTS |= {"words", "substitutions", "deletions", "insertions", "errors", "frame"}
COUNTS |= {"window", "hop", "exemplars", "noise_exemplars"}
RATES = {*_ESTIMATED.split(), "rank5", "eer_interpolated", "dir_far1", "dir_far10", "p_value"}
RATES |= {"p_fa", "p_miss", "share", "error_rate", "far", "dir", "within", "support_share"}
WORDS = {
    "experiment": (
        *("main", "population", "samples", "duration", "noise", "condition", "open-set"),
        *("matched", "multi", "pooled"),
    ),
    "verdict": ("best", "leader", "not distinguishable", "worse", ""),
    "kind": ("target", "nontarget"),
}
