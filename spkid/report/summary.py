"""A speaker run in brief, as the page and the terminal both give it."""

from typing import Any

import pandas as pd

from spkid.report.page import Column, Table

DCF10 = "C_miss = C_fa = 1, P_target = 0.001"
UNSCORED = ("failed", "skipped")


def introduction(facts: dict[str, Any]) -> str:
    untested = facts["speakers"] - facts["tested_speakers"]
    return (
        f"{facts['corpus']} ({facts['layout']}): {facts['speakers']:,} speakers enrolled from "
        f"{facts['enrolled']:,} utterances, and {facts['tests']:,} test utterances scored against "
        f"all of them. {facts['split']}"
        + (f" {untested:,} of the speakers are enrolled but not tested." if untested else "")
    )


def cautions(results: pd.DataFrame, facts: dict[str, Any]) -> list[str]:
    """The protocol's warnings, and those that the results give cause for."""
    found = list(facts["warnings"])
    unscored = results[results["status"].isin(UNSCORED)]
    for (status, reason), cells in list(unscored.groupby(["status", "note"], sort=False))[:10]:
        first = cells["system"].iloc[0]
        found.append(f"{len(cells)} of {len(results)} cells {status}, first {first}: {reason}")
    short = results[~results["status"].isin(["ok", *UNSCORED])]
    if len(short):
        found.append(
            f"In {len(short)} of {len(results)} cells the solver stopped short of its tolerance; "
            "their status in results.csv says why."
        )
    main = results[results["experiment"] == "main"]
    # Doddington's rule of 30: fewer errors than that pin a rate down to worse than a third.
    if (main["min_dcf10"] * facts["tests"] < 30).any():
        found.append(
            "Some systems' minDCF10 rests on fewer than 30 errors, so it resolves little: "
            f"one miss is {1 / facts['tests']:.2g}."
        )
    return found


def ranking(results: pd.DataFrame) -> Table:
    """Every system on the whole corpus, the most accurate first."""
    main = results[results["experiment"] == "main"]
    columns = [
        Column("system", "System"),
        Column("accuracy", "Accuracy %", ".1%", bar=True),
        Column("eer", "Closed-set EER %", ".2%"),
        Column("min_dcf10", "Closed-set minDCF10", ".3f"),
        Column("train_seconds", "Solver s", "seconds"),
        Column("fit_seconds", "Whole fit s", "seconds"),
        Column("gap", "Gap", ".1e"),
        Column("dimensions", "Dimensions", "d"),
        Column("status", "Status"),
    ]
    rows = main.sort_values(["accuracy", "eer"], ascending=[False, True], kind="stable")
    return Table("", columns, rows.to_dict("records"), filterable=True)
