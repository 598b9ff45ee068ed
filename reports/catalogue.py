"""The published studies: the command that runs each, and what its page shows."""

from typing import NamedTuple


class Figure(NamedTuple):
    file: str
    name: str  #: in the run's report
    title: str
    systems: tuple = ()


class Table(NamedTuple):
    """`rows` and `columns` are labels, in which a column's name in braces stands for its value."""

    title: str
    values: dict  #: the columns to show, with their headings
    columns: str = ""
    rows: str = "{system}"
    where: str = ""
    source: str = "results"


class Study(NamedTuple):
    command: str
    figures: list
    tables: list
    files: tuple = ("results.csv",)


ACCURACY = {"accuracy": "Accuracy, %"}
WORDS = {"word_accuracy": ""}
CLOSED_SET = ACCURACY | {"eer": "Closed-set EER, %", "min_dcf10": "Closed-set minDCF10"}
WITH_CURVES = ("results.csv", "curves.csv")
DCF10 = "minDCF10 has C_miss = C_fa = 1 and P_tar = 0.001."
FRONT_END = "{features} / {reducer}"
IN_NOISE = "{noise}, {snr:g} dB"
WORD_ACCURACY = Table("Word accuracy, %:", WORDS, IN_NOISE)
DRAWN_SOLVERS = ["dualcd", "bmrm", "pegasos", "cvm", "lightning-dualcd", "sklearn-sgd"]
DRAWN_SOLVERS += ["liblinear", "liblinear[loss=squared_hinge]"]


def grid(features, reducer):
    return tuple(f"{features} / {reducer} / {name}" for name in ("pegasos", "bmrm", "cvm", "fobos"))


def population(voices):
    solver = {"train_seconds": "Solver, s", "status": "Status"}
    return Study(
        "bench",
        [Figure("population.svg", "figure-7-population-accuracy-pfa", f"PFA, on {voices}")],
        [
            Table(
                f"The whole population. {DCF10}", CLOSED_SET | solver, where="experiment == 'main'"
            ),
            Table(
                "Accuracy, %, by number of speakers (of several draws, the mean):",
                ACCURACY,
                "{population:,}",
                where="experiment == 'population'",
            ),
        ],
    )


def samples(voices):
    return Study(
        "bench",
        [Figure("samples.svg", "figure-1-samples-accuracy-mpca", f"MPCA, on {voices}")],
        [
            Table(
                "Accuracy, %, by samples a speaker:",
                ACCURACY,
                "{samples}",
                where="experiment == 'samples'",
            ),
            Table(
                "Closed-set EER, %, at 150 samples, as in the paper's Table III:",
                {"eer": ""},
                "{solver}",
                FRONT_END,
                "samples == 150",
            ),
        ],
    )


def digits(name, title, *tables):
    return Study("digits", [Figure("accuracy.svg", name, title)], list(tables or [WORD_ACCURACY]))


STUDIES = {
    "rao-grid": Study(
        "bench",
        [
            Figure(
                "time.svg",
                "figure-5-time-min-dcf10-pfa",
                "PFA, on 101 readers",
                grid("pitch", "pfa") + grid("mfcc", "pfa"),
            ),
            Figure(
                "det.svg",
                "det",
                "PFA and FOBOS, on 101 readers",
                tuple(grid(f, "pfa")[-1] for f in ("pitch", "pitch-literal", "spectrum", "mfcc")),
            ),
        ],
        [
            Table(title, {value: ""}, "{solver}", FRONT_END)
            for value, title in {
                "accuracy": "Accuracy, %. `dualcd` has the squared hinge here, like `cvm`.",
                "eer": "Closed-set EER, %:",
                "min_dcf10": f"Closed-set {DCF10}",
            }.items()
        ],
        WITH_CURVES,
    ),
    "population-real": population("Speech Commands"),
    "population-3150": population("synthetic voices"),
    "population-10000": population("synthetic voices"),
    "samples-real": samples("6 speakers of digits"),
    "samples-synthetic": samples("100 synthetic voices"),
    "solvers": Study(
        "bench",
        [
            Figure(
                "convergence.svg",
                "convergence-seconds-none",
                "1,000 real speakers (FOBOS follows Pegasos)",
                tuple(f"embeddings / none / {name}" for name in DRAWN_SOLVERS),
            )
        ],
        [
            Table(
                "Where each stops:",
                {"train_seconds": "Seconds", "gap": "Gap"} | ACCURACY | {"status": "Status"},
            )
        ],
        WITH_CURVES,
    ),
    "phones": Study(
        "phones",
        [
            Figure("accuracy.svg", "ranking-accuracy", "Phones of 11 new speakers"),
            Figure("n-best.svg", "n-best-accuracy", "SR-NBS with N best classes"),
        ],
        [
            Table(
                "Verdicts are paired tests against the most accurate. `svm` is scikit-learn's, on "
                "its one thread; the others have two.",
                ACCURACY | {"verdict": "Verdict", "ms_per_segment": "ms a segment"},
            ),
            Table(
                "Truth among the N best classes, %:",
                {"within": ""},
                "{rank}",
                where="rank <= 5",
                source="shortlists",
            ),
            Table(
                "Accuracy with N best classes, %:",
                ACCURACY,
                "{rank}",
                where="rank <= 5",
                source="shortlists",
            ),
        ],
        ("results.csv", "shortlists.csv", "pairs.csv"),
    ),
    "phones-white-noise": Study(
        "phones",
        [
            Figure("clean.svg", "noise-accuracy", "Clean training"),
            Figure("matched.svg", "matched-accuracy", "Matched training"),
        ],
        [
            Table("Accuracy, %, by training:", ACCURACY, IN_NOISE, "{training}: {system}"),
            Table(
                "Clean speech:", {"ms_per_segment": "ms a segment"}, where="experiment == 'main'"
            ),
        ],
    ),
    "phones-noises": Study(
        "phones",
        [Figure("matched.svg", "matched-accuracy", "Matched training")],
        [Table("Accuracy, %:", ACCURACY, IN_NOISE)],
    ),
    "digits": digits("noise-word-accuracy", "Digit strings"),
    "digits-isolated": digits("noise-word-accuracy", "Isolated digits"),
    "digits-dictionary": digits("dictionary", "Digit strings"),
    "digits-exemplars": digits("exemplars", "Digit strings, T = 30"),
    "digits-sparsity": digits(
        "sparsity",
        "Digit strings of held-out training speakers",
        Table(
            "Word accuracy at 5 dB, %, by the penalties on speech (rows) and on noise:",
            WORDS,
            "{noise_sparsity:g}",
            "{speech_sparsity:g}",
            "snr == 5",
        ),
    ),
    "digits-updates": digits(
        "iterations",
        "Digit strings, T = 20",
        WORD_ACCURACY,
        Table("Times real time:", {"times_real_time": ""}, IN_NOISE),
    ),
}
