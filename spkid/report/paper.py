"""What Rao and Rao printed, from NIST SRE10, to stand beside what a run measures."""

from spkid.report.metrics import metrics
from spkid.report.parts import Column, Table

_SOLVERS = ("pegasos", "bmrm", "cvm", "fobos")
REDUCERS = ("mpca", "pfa", "mlfa")


def _printed(
    name: str, caption: str, first: Column, style: str, values: dict[object, tuple[float, ...]]
) -> Table:
    shown = sorted(_SOLVERS, key="cvm".__eq__)  # as the default study's tables beside it have them
    columns = [first, *(Column(solver, solver, style) for solver in shown)]
    keys = (first.key, *_SOLVERS)
    rows = [dict(zip(keys, (key, *row), strict=True)) for key, row in values.items()]
    caption = f"As Rao and Rao printed it, on SRE10: {caption}"
    return Table(f"paper-{name}", caption, columns, rows, measured=False)


TABLE_I = _printed(
    "table-1",
    "accuracy (%) with MPCA",
    Column("samples", "Samples", "d"),
    ".1f",
    {
        15: (70.5, 73.2, 75.1, 77.3),
        30: (71.3, 75.3, 76.2, 78.2),
        45: (73.2, 76.2, 77.3, 79.5),
        60: (74.5, 77.4, 78.1, 80.6),
        75: (75.3, 78.6, 79.5, 81.3),
        90: (76.1, 80.2, 81.5, 82.6),
        105: (78.2, 82.5, 83.6, 84.3),
        120: (79.9, 84.1, 85.3, 86.2),
        135: (82.3, 85.2, 87.3, 88.1),
        150: (83.1, 86.3, 88.1, 89.5),
    },
)
TABLE_II = _printed(
    "table-2",
    f"DCF10 ({metrics('scores')['min_dcf10'].note}) with PFA",
    Column("seconds", "Seconds", ",d"),
    ".3f",
    {
        0: (0.52, 0.4, 0.42, 0.38),
        1000: (0.48, 0.35, 0.39, 0.35),
        2000: (0.45, 0.275, 0.38, 0.32),
        3000: (0.35, 0.285, 0.36, 0.3),
        4000: (0.3, 0.3, 0.35, 0.275),
        5000: (0.3, 0.32, 0.35, 0.27),
        6000: (0.29, 0.33, 0.35, 0.26),
        7000: (0.29, 0.35, 0.34, 0.26),
        8000: (0.27, 0.35, 0.32, 0.25),
        9000: (0.27, 0.35, 0.3, 0.25),
        10000: (0.25, 0.35, 0.28, 0.23),
    },
)
TABLE_III = _printed(
    "table-3",
    "EER (%) at 150 samples",
    Column("reducer", "Reducer"),
    ".2f",
    {
        "mpca": (3.15, 3.10, 2.85, 2.80),
        "pfa": (2.54, 2.54, 2.32, 2.12),
        "mlfa": (2.65, 2.58, 2.48, 2.35),
    },
)
