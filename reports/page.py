"""A published study's README: its study file's opening comment, its figures and its tables."""

import re
import textwrap

import pandas as pd

_PER_CENT = {"accuracy", "eer", "word_accuracy", "within"}


def write_page(folder, study, run, seconds):
    comment = re.match(r"(#.*\n)+", (folder / "study.toml").read_text("utf-8"))[0]
    title, _, *about = (line[1:].strip() for line in comment.splitlines())
    facts = run.facts
    files = ", ".join(f"[{name}]({name})" for name in ("study.toml", *study.files))
    parts = [
        f"# {title}",
        _wrapped(" ".join(about)),
        _wrapped(" ".join([facts["description"], *facts["warnings"]])),
        *(f"![{figure.title}]({figure.file})" for figure in study.figures),
        *(_table(table, run.tables[table.source]) for table in study.tables),
        _wrapped(
            f"`make reports STUDIES={folder.name}` wrote this page in {seconds:,} s, on "
            f"{facts['machine']}. Brackets hold 95 % intervals, from resampling speakers. "
            f"Files: {files}. [All studies](../README.md)."
        ),
    ]
    (folder / "README.md").write_text("\n\n".join(parts) + "\n", "utf-8")


def _wrapped(text):
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def _table(table, rows):
    """Rows that fall in one cell, such as a population's draws, are averaged."""
    rows = rows.query(table.where) if table.where else rows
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
    if value not in _PER_CENT:
        return f"{rows[value].mean():.3g}"
    text = f"{100 * rows[value].mean():.1f}"
    if len(rows) == 1 and f"{value}_low" in rows:
        low, high = 100 * rows[[f"{value}_low", f"{value}_high"]].iloc[0]
        text += f" [{low:.1f}, {high:.1f}]"
    return text
