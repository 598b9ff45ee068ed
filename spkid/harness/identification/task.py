"""Carry out an identification study: plan, extract, audit, and run every cell."""

from collections.abc import Sequence
from functools import partial

from spkid.compute import derive_seed
from spkid.errors import SpkidError, first_few
from spkid.harness.identification.cell import SpeakerCell
from spkid.harness.identification.gallery import Gallery
from spkid.harness.identification.plan import Plan, open_corpora, split_unread
from spkid.harness.identification.subsets import choose_sizes, make_subsets
from spkid.harness.output.finish import Destination, Outcome
from spkid.harness.output.tables import add_verdicts
from spkid.harness.plugins import resolve_apart
from spkid.harness.running.runner import check_count, run_cells
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import BenchStudy
from spkid.harness.speech.conditions import augmented, degraded, plan_conditions
from spkid.harness.speech.material import Material
from spkid.harness.systems.grid import features_of, make_grid
from spkid.harness.systems.recipe import Recipe

AUDIO = (["pitch", "mfcc"], ["mpca", "pfa", "mlfa"], ["pegasos", "bmrm", "fobos", "cvm"])
EMBEDDINGS = (["embeddings"], ["none"], ["cosine", "plda", "dualcd"])


def run(study: BenchStudy, shop: Workshop, run_commands: bool, out: Destination) -> Outcome:
    out.claim()
    source, corpora = open_corpora(study, run_commands)
    corpus = corpora["gallery"]
    is_neural = all(text.startswith("onnx") for text in study.features or [""])
    usual = AUDIO if corpus.embeddings is None and not is_neural else EMBEDDINGS
    study, recipes = make_grid(study, usual, partial(resolve_apart, shop.worker))
    features, conditions = features_of(recipes, corpus), plan_conditions(study, corpus)
    expected = split_unread(corpus, study.seed)
    _check_weights(recipes, expected.speakers)
    populations, samples = choose_sizes(expected, study.populations, study.samples)
    check_count(len(recipes) * (1 + len(populations) * study.repeats + len(samples)))

    material = Material.read(corpora, features, shop)
    if not study.skip_unreadable:
        material.extraction.require_readable()
    plan = Plan.of(corpus, material, study.seed)
    populations, samples = choose_sizes(plan.split, study.populations, study.samples)
    copies = augmented(material, plan.rows[plan.split.is_train], study.augment, study.seed)
    cells = []
    for subset in make_subsets(plan.split, populations, samples, study.repeats, study.seed):
        seed = derive_seed(study.seed, *subset.identity)
        sides = plan.rows[subset.train], plan.rows[subset.test]
        gallery, extras = Gallery(*sides, material.background(), copies, seed), {}
        if subset.experiment == "main":
            extras = {
                "runs": study.repeats,
                "degraded": degraded(conditions, material, gallery.test),
                "strangers": plan.strangers or None,
            }
        tuned_by = study.metric if study.tune else ""
        cell = partial(SpeakerCell, subset=subset.identity, gallery=gallery, metric=tuned_by)
        cells += [cell(recipe, seed=study.seed, **extras) for recipe in recipes]  # type: ignore[arg-type]
    rows = run_cells(cells, shop)
    for row in rows["results"]:
        row["split"] = plan.split.kind
    add_verdicts(rows, study.metric)
    resolved = {"corpus": source, "populations": populations, "samples": samples}
    facts = plan.facts() | {"metric": study.metric}
    return Outcome(rows, facts, study.model_copy(update=resolved).to_toml())


def _check_weights(recipes: Sequence[Recipe], speakers: Sequence[str]) -> None:
    for solver in {system.solver for recipe in recipes for system in recipe.systems}:
        weights = solver.params.get("class_weight")
        if isinstance(weights, dict) and (unheard := set(map(str, weights)) - set(speakers)):
            raise SpkidError(f"{solver.label}: no speaker is named {first_few(unheard)}")
