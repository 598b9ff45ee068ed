"""A published study's README: its study file's opening comment, its figures and its tables."""

import re
import textwrap

import pandas as pd

#: A column's factor and format. Others have three digits.
_STYLES = dict.fromkeys(("accuracy", "eer", "word_accuracy", "within"), (100, ".1f"))
_STYLES |= {"min_dcf10": (1, ".2f"), "gap": (1, ".1e")}


def write_page(folder, study, run, seconds):
    comment = re.match(r"(#.*\n)+", (folder / "study.toml").read_text("utf-8"))[0]
    title, _, *about = (line[1:].strip() for line in comment.splitlines())
    facts = run.facts
    told = " ".join([facts["description"], *facts["warnings"]])
    files = ", ".join(f"[{name}]({name})" for name in ("study.toml", *study.files))
    parts = [
        f"# {title}",
        _wrapped(" ".join(about)),
        _wrapped(re.sub(r"(?<= )/\S*/(?=[^/\s]+/)", "", told)),  # of a path, its last two parts
        *(f"![{figure.title}]({figure.file})" for figure in study.figures),
        *(_table(table, run.tables[table.source]) for table in study.tables),
        f"Brackets hold 95 % intervals, from resampling speakers. Files: {files}.",
        f"`make reports STUDIES={folder.name}` took {seconds:,} s on {facts['machine']}.\n"
        "[The papers' claims, and all studies](../README.md).",
    ]
    (folder / "README.md").write_text("\n\n".join(parts) + "\n", "utf-8")


def _wrapped(text):
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def _table(table, rows):
    """Rows that fall in one cell, such as a population's draws, are averaged."""
    rows = rows.query(table.where) if table.where else rows
    rows = rows.dropna(how="all", subset=list(table.values))
    rows = rows.assign(row=_labels(rows, table.rows), column=_labels(rows, table.columns))
    columns = {
        label or title: {name: _cell(cell, value) for name, cell in own.groupby("row")}
        for value, title in table.values.items()
        for label, own in rows.groupby("column", sort=False)
    }
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    lines += [
        [f"`{name}`", *(cells.get(name, "") for cells in columns.values())]
        for name in rows["row"].unique()
    ]
    return "\n".join([_wrapped(table.title), "", *(f"| {' | '.join(line)} |" for line in lines)])


def _labels(rows, form):
    labels = (form.format(**row) for row in rows.to_dict("records"))
    return [label.replace(", nan dB", "").replace(", -", ", −") for label in labels]


def _cell(rows, value):
    if not pd.api.types.is_numeric_dtype(rows[value]):
        return rows[value].iloc[0]
    scale, form = _STYLES.get(value, (1, ".3g"))
    text = f"{scale * rows[value].mean():{form}}"
    if len(rows) == 1 and f"{value}_low" in rows:
        low, high = scale * rows[[f"{value}_low", f"{value}_high"]].iloc[0]
        text += f" [{low:{form}}, {high:{form}}]"
    return text
