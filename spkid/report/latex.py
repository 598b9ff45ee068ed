"""Tables as LaTeX, for the packages booktabs and graphicx."""

import re
from typing import NamedTuple

from spkid.report.parts import Cell, Column, Table, printable

# Brackets and stars are braced, or the line break before them would take them for its options.
_SPECIAL = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: "{" + character + "}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"'": r"\textquotesingle{}", "`": r"\textasciigrave{}"}
    | {'"': r"\UseTextSymbol{T1}{\textquotedbl}"}
    | {"–": r"\textendash{}", "−": "$-$", "×": r"$\times$"}
)


class Latex(NamedTuple):
    """In pieces, so that the page can save the rows that it shows, in their order."""

    head: str
    rows: list[str]
    foot: str

    def __str__(self) -> str:
        return self.head + "".join(self.rows) + self.foot


def escape(text: str) -> str:
    """LaTeX that prints this text. Doubled hyphens and commas would fuse into other signs."""
    return re.sub(r"([-, ])(?=\1)", r"\1{}", printable(text).translate(_SPECIAL))


def _prose(text: str) -> str:
    """With a DCF's parameters as mathematics."""
    return re.sub(r"\b([CP])\\_(miss|fa|tar)=([\d.]*\d)", r"$\1_\\mathrm{\2}{=}\3$", escape(text))


def _title(column: Column) -> str:
    if not column.note:
        return escape(column.title)
    notes = "".join(rf"\\\scriptsize {_prose(part)}" for part in column.note.split(", "))
    return rf"\shortstack[r]{{{escape(column.title)}{notes}}}"


def _cell(column: Column, cell: Cell) -> str:
    if column.style is None or cell.value is None:
        return escape(cell.text)
    padding = rf"\phantom{{{'0' * len(cell.padding)}}}" * bool(cell.padding)
    text = cell.text + rf" {{\scriptsize {cell.interval}{padding}}}" * bool(cell.interval)
    return text.replace("−", "$-$").replace("<", "$<$")


def latex(table: Table, name: str, stamp: str = "") -> Latex:
    """A float with the label `tab:<name>`, that spans two columns, or shrinks, if it must."""
    letters = max(sum(len(cell.text + cell.interval) + 3 for cell in row) for row in table.cells)
    kind = "table*" if letters > 75 else "table"
    caption = table.caption + "." + (f" {stamp}." if stamp and table.measured else "")
    alignment = "".join("r" if column.style else "l" for column in table.columns)
    head = [
        r"% Needs \usepackage{booktabs,graphicx}",
        rf"\begin{{{kind}}}",
        r"\centering\footnotesize",
        rf"\caption{{{_prose(caption)}}}\label{{tab:{name}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
    ]
    if groups := table.groups():
        spans = [rf"\multicolumn{{{length}}}{{c}}{{{escape(group)}}}" for group, length in groups]
        head.append(" & ".join(spans) + r" \\")
        last = 0
        for group, length in groups:
            last += length
            head += [rf"\cmidrule(lr){{{last - length + 1}-{last}}}"] * bool(group)
    head += [" & ".join(map(_title, table.columns)) + r" \\", r"\midrule", ""]
    rows = [" & ".join(map(_cell, table.columns, cells)) + " \\\\\n" for cells in table.cells]
    return Latex("\n".join(head), rows, f"\\bottomrule\n\\end{{tabular}}}}\n\\end{{{kind}}}\n")
