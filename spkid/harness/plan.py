"""Turn a study's settings into a checked plan, before any audio is decoded."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from spkid.corpus import Corpus, join_split, load_corpus, synthetic_voices
from spkid.errors import SpkidError, first_few, unknown
from spkid.harness import spec
from spkid.harness.plugins import Kind, Plugin
from spkid.harness.protocol import Split, split_corpus
from spkid.harness.study import Study, is_synthetic
from spkid.harness.subsets import Subset, choose_sizes, make_subsets
from spkid.harness.system import System, grid

SOLVERS = ["pegasos", "bmrm", "fobos", "cvm"]
AUDIO_GRID = (["pitch", "mfcc"], ["mpca", "pfa", "mlfa"], SOLVERS)
EMBEDDINGS_GRID = (["embeddings"], ["none"], ["cosine", "dualcd"])


@dataclass(frozen=True)
class Plan:
    """`study` holds every setting, resolved, and gives this plan again."""

    study: Study
    corpus: Corpus
    split: Split
    systems: list[System]

    @property
    def subsets(self) -> list[Subset]:
        study = self.study
        sizes = study.populations or [], study.samples or []
        return make_subsets(self.split, *sizes, study.repeats, study.seed)

    def facts(self) -> dict[str, Any]:
        """What a reader must know of the corpus and the protocol."""
        corpus, split = self.corpus, self.split
        tests, speakers = int(split.is_test.sum()), len(split.speakers)
        warnings = list(split.warnings)
        if corpus.synthetic:
            warnings.insert(
                0, "These are synthetic voices. The figures say nothing of real speech."
            )
        if (nontargets := tests * (speakers - 1)) < 1000:
            warnings.append(
                f"With {nontargets:,} non-target trials, one false alarm adds "
                f"{999 / nontargets:.1f} to DCF10, so minDCF10 is only the miss rate "
                "at no false alarm."
            )
        return {
            "corpus": corpus.name,
            "layout": corpus.layout,
            "synthetic": corpus.synthetic,
            "speakers": speakers,
            "tested_speakers": len(np.unique(split.labels[split.is_test])),
            "enrolled": int(split.is_train.sum()),
            "tests": tests,
            "split": split.description,
            "warnings": warnings,
        }


def make_plan(study: Study, resolve: Callable[[Kind, str], list[Plugin]]) -> Plan:
    source, corpus = _open(study.corpus)
    if study.test is not None:
        corpus = join_split(corpus, _open(study.test)[1], corpus.name)
    features, reducers, solvers = AUDIO_GRID if corpus.embeddings is None else EMBEDDINGS_GRID
    systems = grid(
        study.features or features,
        study.reducers or reducers,
        study.solvers or solvers,
        study.norm,
        resolve,
    )
    for system in systems:
        name = system.front_end.features.name
        if (name == "embeddings") != (corpus.embeddings is not None):
            holds = "audio" if corpus.embeddings is None else "ready embeddings and no audio"
            raise SpkidError(
                f"{corpus.name} holds {holds}, so it cannot give the features '{name}'"
            )
    split = split_corpus(corpus, study.seed)
    for system in systems:
        weights = system.solver.params.get("class_weight")
        if isinstance(weights, dict) and (
            strangers := set(map(str, weights)) - set(split.speakers)
        ):
            raise SpkidError(f"{system.solver.label}: no speaker is named {first_few(strangers)}")
    populations, samples = choose_sizes(split, study.populations, study.samples)
    chains = ("+".join(link.spec for link in system.front_end.reducers) for system in systems)
    resolved = {
        "corpus": source,
        "features": list(dict.fromkeys(system.front_end.features.spec for system in systems)),
        "reducers": list(dict.fromkeys(chains)),
        "solvers": list(dict.fromkeys(system.solver.spec for system in systems)),
        "populations": populations,
        "samples": samples,
    }
    return Plan(study.model_copy(update=resolved), corpus, split, systems)


def _open(source: str) -> tuple[str, Corpus]:
    """The corpus, and its name with every parameter spelt out."""
    if not is_synthetic(source):
        return source, load_corpus(source)
    name, (given, *others) = spec.parse(source)
    defaults = {k: p.default for k, p in inspect.signature(synthetic_voices).parameters.items()}
    if others:
        raise SpkidError(f"{source}: a corpus takes one value for each parameter")
    for key in given.keys() - defaults.keys():
        raise SpkidError(f"{source}: {unknown('parameter', key, defaults)}")
    return spec.write(name, defaults | given), synthetic_voices(**given)
