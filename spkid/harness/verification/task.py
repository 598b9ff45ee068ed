"""Carry out a verification study: bind the list, extract, audit, and score with every system."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from spkid.corpus import Corpus
from spkid.corpus.trials import Trials, bind, read_trials, score_files
from spkid.errors import SpkidError
from spkid.harness.output.finish import Destination, Outcome
from spkid.harness.output.folder import file_stem
from spkid.harness.output.tables import add_verdicts
from spkid.harness.plugins import resolve_apart
from spkid.harness.running.runner import run_cells
from spkid.harness.running.stored import Stored
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import VerifyStudy
from spkid.harness.speech.conditions import augmented, degraded, plan_conditions
from spkid.harness.speech.material import (
    Material,
    open_corpus,
    part_of,
    refuse_shared_speakers,
)
from spkid.harness.systems.grid import Defaults, features_of, make_grid
from spkid.harness.systems.recipe import Recipe
from spkid.harness.verification.cell import TrialCell
from spkid.harness.verification.plan import TrialPlan, rows_on_trial


def run(study: VerifyStudy, shop: Workshop, run_commands: bool, out: Destination) -> Outcome:
    if study.trials is None:
        raise SpkidError("verify needs a trial list: give --trials FILE")
    trials = read_trials(Path(study.trials))
    if trials.is_target is not None and trials.is_target.min() == trials.is_target.max():
        lacking = "non-target" if trials.is_target[0] else "target"
        raise SpkidError(f"{trials.path}: has no {lacking} trial; add some, or remove its labels")
    source, corpus = open_corpus(study.corpus, run_commands, labelled=False)
    bound = bind(trials, corpus)
    corpora = {"trials": part_of(corpus, rows_on_trial(bound))}
    if study.background is not None:
        corpora["background"] = open_corpus(study.background, run_commands)[1]
        names = {utterance.speaker for utterance in corpora["trials"].utterances}
        refuse_shared_speakers(corpora["background"], "background speakers", names, "on trial")
    usual = _usual(corpus, corpora.get("background"))
    study, recipes = make_grid(study, usual, partial(resolve_apart, shop.worker))
    _check(recipes, corpora.get("background"))
    features, conditions = features_of(recipes, corpus), plan_conditions(study, corpus)
    stems = _stems(recipes)
    out.claim(*(name for stem in stems.values() for name in _names(trials, stem)))

    material = Material.read(corpora, features, shop)
    if not study.skip_unreadable:
        material.extraction.require_readable()
    plan = TrialPlan.of(trials, bound, material)
    background = material.background()
    cell = partial(
        TrialCell,
        listing=Stored.save(plan.listing(), shop),
        enrolment=plan.enrolment,
        tests=plan.tests,
        background=background,
        copies=augmented(material, background, study.augment * bool(background), study.seed),
        metric=study.metric if study.tune else "",
        seed=study.seed,
        degraded=degraded(conditions, material, plan.tests),
    )
    rows = run_cells([cell(recipe) for recipe in recipes], shop)
    add_verdicts(rows, study.metric)
    files = {
        row["system"]: score_files(trials, row["values"], stems[row["system"]])
        for row in rows.pop("scores", [])
    }
    for row in rows["results"]:
        row["scores"] = (
            " ".join(files.get(row["system"], ())) if row["experiment"] == "main" else ""
        )
    facts = plan.facts(corpus) | {"metric": study.metric}
    texts = {name: text for own in files.values() for name, text in own.items()}
    return Outcome(rows, facts, study.model_copy(update={"corpus": source}).to_toml(), texts)


def _speakers(background: Corpus | None) -> int:
    return len({utterance.speaker for utterance in background.utterances}) if background else 0


def _usual(corpus: Corpus, background: Corpus | None) -> Defaults:
    """The solvers that this background can train. PLDA must hear speakers more than once."""
    has_repeats = background is not None and _speakers(background) < len(background.utterances)
    solvers = ["cosine", *["plda"] * has_repeats, *["dualcd"] * bool(background)]
    return ["pitch", "mfcc"] if corpus.embeddings is None else ["embeddings"], ["none"], solvers


def _check(recipes: Sequence[Recipe], background: Corpus | None) -> None:
    for recipe in recipes:
        for system in recipe.systems:
            learners = [
                p.label for p in system.plugins if p.frames or (p.learns and p.kind != "feature")
            ]
            learners += [system.norm.name] * (system.norm.name != "none")
            learners += ["calibration"] * recipe.calibrated + ["tuning"] * len(recipe.systems[1:])
            if learners and _speakers(background) < 3:
                raise SpkidError(
                    f"{learners[0]} must learn from speakers who are not on trial; give a corpus "
                    "of three or more as --background"
                )
            if isinstance(system.solver.params.get("class_weight"), dict):
                raise SpkidError(
                    f"{system.solver.label}: in verify, class_weight can only be balanced"
                )


def _stems(recipes: Sequence[Recipe]) -> dict[str, str]:
    """Of each system's score files."""
    return {
        recipe.name: f"scores-{number}-{file_stem(recipe.name)}" if recipes[1:] else "scores"
        for number, recipe in enumerate(recipes, 1)
    }


def _names(trials: Trials, stem: str) -> list[str]:
    first = replace(trials, model=trials.model[:1], test=trials.test[:1])
    return list(score_files(first, np.zeros(1), stem))
