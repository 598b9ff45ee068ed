"""Embeddings from a user's own neural model."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from spkid.compute import Array, blocks
from spkid.errors import SpkidError
from spkid.features.base import Embeddings
from spkid.features.filterbank import fbank
from spkid.features.signal import RATE, at_rate

SHORTEST, LONGEST = RATE // 2, 30 * RATE  # samples in one call of the model


class ONNX(Embeddings):
    """A neural model's embedding, named as `onnx:FILE`.

    The model takes 16 kHz samples in [−1, 1] as (batch, samples) or (batch, 1, samples); or, as
    WeSpeaker's exports do, `fbank` less its mean, as (batch, frames, bands). Its output `embs`, or
    else its only one, is the embedding. A clip under 0.5 s is repeated, and one over 30 s gives
    the mean of its parts.

    Parameters
    ----------
    model : str
        The file.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {"model": [str]}

    def __init__(self, model: str = "") -> None:
        self.model = model

    def _validate_params(self) -> None:
        super()._validate_params()
        self.extract(np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32), RATE)

    def extract(self, samples: Array, rate: int) -> Array:
        session, output = _open(self.model)
        (given,), signal = session.get_inputs(), at_rate(samples, rate, RATE)
        signal = np.resize(signal, max(len(signal), SHORTEST))
        parts = (_shaped(signal[part], given.shape) for part in blocks(len(signal), LONGEST))
        found = [session.run([output], {given.name: part})[0] for part in parts]
        if np.squeeze(found[0]).ndim != 1:
            raise SpkidError(f"its output has shape {found[0].shape}, and is no single embedding")
        return np.asarray(np.mean(found, axis=0).ravel())


def _shaped(signal: Array, shape: list[Any]) -> Array:
    if _takes_samples(shape):
        return signal.reshape(*[1] * (len(shape) - 1), -1)
    bands = fbank(signal, RATE, shape[2])
    return np.asarray(bands - bands.mean(axis=0))[None]


def _takes_samples(shape: list[Any]) -> bool:
    return not isinstance(shape[-1], int) and (len(shape) < 3 or shape[1:-1] == [1])


@lru_cache(maxsize=4)
def _open(model: str) -> tuple[Any, str]:
    """On one thread, since utterances run side by side."""
    if not model:
        raise SpkidError("name its model, as onnx:FILE")
    try:
        import onnxruntime
    except ImportError:
        raise SpkidError("ONNX models need onnxruntime; install spkid's extra 'onnx'") from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    inputs, outputs = session.get_inputs(), [output.name for output in session.get_outputs()]
    shape = inputs[0].shape if len(inputs) == 1 else []
    takes_bands = [isinstance(size, int) for size in shape[1:]] == [False, True]
    if not (shape and (takes_bands or _takes_samples(shape))):
        found = ", ".join(f"{given.name} {given.shape}" for given in inputs)
        raise SpkidError(
            f"it takes {found}; export it with one input of any length: (batch, samples) or "
            "(batch, frames, bands)"
        )
    if outputs[1:] and "embs" not in outputs:
        raise SpkidError(f"its outputs are {', '.join(outputs)}; name the embedding 'embs'")
    return session, "embs" if outputs[1:] else outputs[0]
