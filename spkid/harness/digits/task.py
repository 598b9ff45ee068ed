"""Carry out a digit study: every recogniser, on clean speech and in each noise."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

import numpy as np

from spkid.corpus.spoken import write_noises
from spkid.errors import SpkidError, unknown
from spkid.harness.digits.cell import DigitCell
from spkid.harness.digits.noises import Noises
from spkid.harness.digits.speech import DigitSpeech
from spkid.harness.digits.systems import NAMES, PRESETS, resolve_systems
from spkid.harness.output.finish import Destination, Outcome
from spkid.harness.output.tables import add_verdicts
from spkid.harness.running.launcher import Local
from spkid.harness.running.rows import Row
from spkid.harness.running.runner import check_count, run_cells
from spkid.harness.running.workshop import Workshop
from spkid.harness.settings.study import DigitStudy
from spkid.sparse.updates import open_device

SNRS = [5.0, -5.0]
_condition = itemgetter("noise", "snr")


def run(study: DigitStudy, shop: Workshop, run_commands: bool, out: Destination) -> Outcome:
    out.claim()
    if study.preset is not None and study.preset not in PRESETS:
        raise SpkidError(unknown("preset", study.preset, PRESETS))
    usual = {"systems": NAMES, "snrs": SNRS, "held_out": False} | PRESETS.get(
        study.preset or "", {}
    )
    unset = {key: value for key, value in usual.items() if getattr(study, key) in (None, [])}
    study = study.model_copy(update=unset)
    systems = resolve_systems(study.systems or [], study.device)
    if isinstance(shop.launcher, Local):  # a cluster's GPUs are elsewhere
        for device in {
            study.device,
            *(system.sparse.device for system in systems if system.sparse),
        }:
            open_device(device)
    if len(study.noise) > 1:
        raise SpkidError("noise: give one folder, which holds seen/ and unseen/")
    with shop.cache.writing():
        folder = Path(study.noise[0]) if study.noise else write_noises(shop.scratch / "noise")
    noises = Noises.open(folder, study.each_noise, bool(study.held_out))
    conditions = [(name, snr) for snr in dict.fromkeys(study.snrs) for name in noises.tested]
    check_count(len(systems) * (1 + len(conditions)))

    speech = DigitSpeech.read(study, shop, run_commands)
    is_multi = any(system.name in ("gmm-hmm-multi", "sparse-hybrid") for system in systems)
    training = speech.training(noises.known, is_multi, study.seed)
    clean = speech.spoken(speech.test)
    cells = [DigitCell(system, training, clean, "clean", None) for system in systems]
    for name, snr in conditions:
        test = speech.spoken(speech.test, [(one, snr) for one in noises.tested[name]], study.seed)
        cells += [DigitCell(system, training, test, name, snr) for system in systems]
    rows = run_cells(cells, shop)
    for condition in [("clean", None), *conditions]:
        own = {
            name: [row for row in rows[name] if _condition(row) == condition]
            for name in ("results", "estimates")
        }
        add_verdicts(own, "word_accuracy", own["results"][0]["experiment"])
    rows["transcripts"] = list(_transcripts(rows["heard"], speech))
    rows["separation"] = list(_separation(rows["example"], speech))
    facts = speech.facts
    if not study.noise:
        facts["warnings"].append("The noises are synthetic; --noise gives recorded ones.")
    return Outcome(rows, facts, study.model_copy(update={"corpus": speech.source}).to_toml())


def _transcripts(cells: list[Row], speech: DigitSpeech) -> Iterator[Row]:
    for cell in cells:
        for row, heard, errors in zip(speech.test, cell["heard"], cell["errors"], strict=True):
            yield cell | {
                "utterance": speech.material.utterances[row].id,
                "said": " ".join(speech.texts[row]),
                "heard": " ".join(speech.vocabulary[word] for word in heard),
                "errors": errors,
            }


def _separation(examples: list[Row], speech: DigitSpeech) -> Iterator[Row]:
    """Of the first sparse system in the first noise, in dB below the loudest magnitude."""
    if example := next((row for row in examples if row["snr"] is not None), None):
        parts, said = example["parts"], " ".join(speech.texts[speech.test[example["place"]]])
        levels = 20 * np.log10(np.maximum(parts / (parts.max() or 1), 1e-4), dtype=float)
        for part, frames in zip(("noisy", "speech", "noise"), levels.round(1), strict=True):
            for frame, bands in enumerate(frames):
                named = {f"band{number}": level for number, level in enumerate(bands, 1)}
                yield example | {"said": said, "part": part, "frame": frame} | named
