"""The report of one run."""

from operator import itemgetter

from spkid.report import conditions, digits, errors, phones, ranking, subsets, timing
from spkid.report.parts import Column, Page, Section, Table, grouped, plain
from spkid.report.run import Run
from spkid.report.summary import SYSTEM, cautions, context, finding
from spkid.report.view import View, by_machine

TITLES = {
    "identification": "Speaker identification",
    "verification": "Speaker verification",
    "scores": "Verification scores",
    "phones": "Phoneme classification",
    "digits": "Digit recognition",
}
_COMMANDS = {"identification": "bench", "verification": "verify"}


def run_page(run: Run) -> Page:
    """Every section that the run has rows for."""
    view, facts = View(run), run.facts
    of_speakers = (
        conditions.conditions,
        *(subsets.samples, timing.training, subsets.equal_errors, subsets.population),
        *(timing.convergence, timing.cost, errors.trade_off),
        *(conditions.open_set, conditions.duration, conditions.noise),
        *(errors.distributions, errors.worst_speakers, ranking.other_metrics),
        _reducers,
    )
    own = phones.SECTIONS if facts["task"] == "phones" else of_speakers
    sections = (ranking.ranked, ranking.differences, *own, _notes, _settings)
    findings = [finding(view), *context(view)]
    if facts["task"] == "digits":  # each condition has a ranking of its own
        sections, findings = (*digits.SECTIONS, _notes, _settings), digits.findings(view)
    corpus = "synthetic voices" if facts["synthetic"] else facts["corpus"]
    return Page(
        f"{TITLES[facts['task']]} on {corpus}",
        facts["description"],
        findings,
        cautions(view),
        [section for make in sections if (section := make(view))],
        view.systems,
        view.stamp(),
    )


def _reducers(view: View) -> Section | None:
    if not (rows := view.records("reducers")):
        return None
    columns = [
        Column("front_end", "Front end"),
        Column("inputs", "Inputs", ",d"),
        Column("outputs", "Outputs", ",d"),
        Column("variance_kept", "Variance kept (%)", ".1%"),
        Column("iterations", "Iterations", "d"),
        Column("heywood", "Heywood cases", "d"),
        Column("kmo", "KMO", ".2f"),
        Column("bartlett_p", "Bartlett's p", "p"),
    ]
    if len(view.machines) == 1:  # these rows do not say where they were timed
        columns.append(Column("seconds", "Fit (s)", "seconds"))
    speech = "enrolment speech of the whole corpus" if view.identifies else "background speech"
    text = f"Fitted on the {speech}."
    if any(row["heywood"] is not None or row["kmo"] is not None for row in rows):
        text += (
            " A KMO under 0.6 is usually held too low for factor analysis. KMO and Bartlett's test "
            "are undefined for a singular correlation matrix."
        )
    table = Table("reducers", "The reducers' diagnostics", columns, rows)
    return Section("reducers", "Reducers", text, [plain(table)])


def _notes(view: View) -> Section | None:
    noted = grouped((row for row in view.results if row["note"]), itemgetter("system", "status"))
    if not noted:
        return None
    columns = [
        SYSTEM,
        Column("status", "Status"),
        Column("rows", "Rows", "d"),
        Column("note", "First note"),
    ]
    rows = [part[0] | {"rows": len(part)} for part in noted.values()]
    table = Table("notes", "Notes by system", columns, rows)
    return Section("notes", "Failures and notes", "results.csv has every note.", [plain(table)])


def versions(view: View) -> str:
    return ", ".join(f"{name} {number}" for name, number in view.facts["versions"].items())


def machines(view: View) -> str:
    timed = by_machine(row for row in view.results if row["fit_seconds"] is not None)
    return "; ".join(timed) or view.facts["machine"]


def _settings(view: View) -> Section:
    text = f"Measured on {machines(view)}. Versions: {versions(view)}."
    if view.run.study:
        task = view.facts["task"]
        text += f" To run it again: spkid {_COMMANDS.get(task, task)} study.toml"
    return Section("settings", "Settings", text, code=view.run.study)
