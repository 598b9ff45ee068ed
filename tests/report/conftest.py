"""Synthetic runs, made from normal scores, and a browser with the network off."""

import shutil
from itertools import product

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy.stats import norm

from spkid.harness.output.folder import write_folder
from spkid.report import Run, report_files
from spkid.report.columns import COLUMNS

PAPER = [
    " / ".join(parts)
    for parts in product(
        ["pitch", "mfcc"], ["mpca", "pfa", "mlfa"], ["pegasos", "bmrm", "fobos", "cvm"]
    )
]


def _metrics(separation, task, population=100):
    """Those of two unit normals this far apart."""
    eer = norm.cdf(-separation / 2)
    row = {"eer": eer, "min_dcf10": min(1, 0.1 + 6 * eer), "targets": 600, "nontargets": 60_000}
    if task == "identification":
        row["accuracy"] = norm.cdf(separation - np.log10(population) - 0.4)
    for key in {"accuracy", "eer", "min_dcf10"} & set(row):
        width = 0.15 * np.sqrt(row[key] * (1 - row[key])) * min(1, 5 * row[key])
        row |= {f"{key}_low": max(0, row[key] - width), f"{key}_high": min(1, row[key] + width)}
    return row | {"eer_interpolated": 1.02 * eer, "min_cllr": min(1, 3 * eer)}


def _training(main, separation, random):
    for run, step in product(range(3), range(1, 19)):
        done = 1.5 ** (step - 18)
        yield (main | _metrics(separation * done**0.1, "identification")) | {
            "run": run,
            "seconds": main["train_seconds"] * done,
            "passes": 40 * done,
            "problem": f"{'squared ' * ('cvm' in main['system'])}hinge, l2, C = 1",
            "gap": 0.01 / done * random.uniform(0.8, 1.2),
            "gap_floor": 1e-4,
        }


def _run(systems=PAPER, task="identification", machines=1, names=("ann", "bob"), **facts):
    random, rows = np.random.default_rng(0), {name: [] for name in COLUMNS}
    conditions = names if task == "verification" else ()
    for number, system in enumerate(systems):
        separation = (1.5 if system.startswith("pitch") else 3.2) + random.uniform(0, 0.8)
        seconds = 10 ** random.uniform(-1.5, 0.5)
        own = {"system": system}
        main = own | {"experiment": "main", "status": "ok"} | _metrics(separation, task)
        main |= dict.fromkeys(["min_dcf08", "min_dcf_voxceleb", "min_dcf_voxsrc"], 2 * main["eer"])
        if task == "scores":
            main |= {"act_dcf10": 1.2, "cllr": 0.4}
        else:
            main |= {"features": system.split(" / ")[0], "population": 100, "samples": 20}
            main |= {"train_seconds": seconds, "fit_seconds": seconds + 0.1, "dimensions": 40}
            main |= {"machine": f"machine {number % machines}", "threads": 2}
        others = [({"condition": name}, "condition", 0.9) for name in conditions]
        if task != "scores":
            others += [({"duration": d}, "duration", d / (d + 0.6)) for d in (1, 2, 5)]
            others += [
                ({"noise": noise, "snr": snr}, "noise", (snr + 25) / 50)
                for noise, snr in product(names, (-5, 5, 15))
            ]
        if task == "identification":
            others += [({"samples": n}, "samples", n / (n + 1)) for n in (2, 5, 10)]
            others += [
                ({"population": n, "repeat": repeat}, "population", random.uniform(0.9, 1.1))
                for n, repeat in product((5, 10, 20, 50), range(3))
            ]
            others.append(({"dir_far1": 0.4, "dir_far10": 0.6}, "open-set", 0.8))
            rows["curves"] += _training(main, separation, random)
            ranks = np.unique(np.geomspace(1, 100, 40).round())
            found = 1 - (1 - main["accuracy"]) * (1 - np.log10(ranks) / 2) ** 2
            rows["cmc"] += [
                own | {"rank": k, "accuracy": a} for k, a in zip(ranks, found, strict=True)
            ]
            far = np.geomspace(0.004, 1, 200)
            rates = main["accuracy"] * norm.cdf(norm.ppf(far) + separation / 2)
            rows["openset"] += [own | {"far": f, "dir": d} for f, d in zip(far, rates, strict=True)]
        rows["results"].append(main)
        for level, experiment, share in others:
            measured = _metrics(separation * share, task, level.get("population", 100))
            rows["results"].append(main | measured | level | {"experiment": experiment})
        thresholds = np.array([-np.inf, *np.linspace(-2, 4.2, 198), np.inf])
        points = list(zip(norm.sf(thresholds), norm.cdf(thresholds - separation), strict=True))
        for condition, (p_fa, p_miss) in product(["", *conditions], points):
            rows["det"].append(own | {"condition": condition, "p_fa": p_fa, "p_miss": p_miss})
        edges = np.linspace(-4, 8, 51)
        for kind, mean in (("target", separation), ("nontarget", 0)):
            bins = zip(edges, edges[1:], np.diff(norm.cdf(edges - mean)), strict=False)
            rows["distributions"] += [
                own | {"kind": kind, "low": low, "high": high, "share": p} for low, high, p in bins
            ]
        rows["speakers"] += [
            own | {"speaker": name, "tests": 10, "error_rate": 0.5, "taken_for": other, "times": 3}
            for name, other in zip(names, names[::-1], strict=True)
        ]
    if task != "scores":
        rows["reducers"] = [{"front_end": "pitch / pfa", "inputs": 256, "kmo": 0.8, "seconds": 0.1}]
    metric, sign = ("accuracy", -1) if task == "identification" else ("eer", 1)
    mains = [row for row in rows["results"] if row["experiment"] == "main"]
    top, *rest = sorted(mains, key=lambda row: sign * row[metric]) or [{}]
    top["difference"] = 0.0
    for row in rest:
        gap, width = row[metric] - top[metric], 0.04 if metric == "accuracy" else 0.005
        row |= {"difference": gap, "difference_low": gap - width, "difference_high": gap + width}
        row |= {"p_value": min(1, 2 * norm.sf(2 * abs(gap) / width))}
        row["verdict"] = "worse" if abs(gap) > width else "not distinguishable"
        top["verdict"] = "best" if all(row.get("verdict") == "worse" for row in rest) else "leader"
    known = {"task": task, "corpus": "normal scores", "synthetic": True, "metric": metric}
    known |= {"description": "100 synthetic speakers, each tested 6 times.", "speakers": 100}
    known |= {"warnings": ["These scores are synthetic."], "resamples": 1000}
    known |= {"machine": "machine 0", "versions": {"spkid": "0.1.0"}}
    return Run.from_rows(rows, known | facts, "" if task == "scores" else "seed = 0\n")


@pytest.fixture(scope="session")
def synthetic_run():
    """Makes a run with rows for every section that its task has."""
    return _run


@pytest.fixture
def saved(tmp_path):
    def save(run, name="run"):
        write_folder(tmp_path / name, report_files(run))
        return tmp_path / name

    return save


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page. It must say nothing on the console, and ask for nothing from elsewhere."""
    context, complaints = browser.new_context(offline=True), []

    def open_page(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on(
            "request", lambda r: r.url.startswith(("file:", "data:")) or complaints.append(r.url)
        )
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        return page

    yield open_page
    context.close()
    assert complaints == []
