"""Ready embeddings in a NumPy archive."""

import unicodedata
import zipfile
import zlib
from pathlib import Path

import numpy as np

from spkid.compute import Array
from spkid.corpus.fields import parse_split
from spkid.corpus.model import Corpus, Utterance
from spkid.errors import SpkidError, first_few

_LABELS = ("speakers", "ids", "sessions", "split")


def read_npz(path: Path, labelled: bool) -> Corpus:
    """Read `embeddings` and `speakers`, with `ids`, `sessions` and `split` if present."""
    arrays = _read_arrays(path, labelled)
    vectors = arrays["embeddings"]
    if vectors.ndim < 2 or vectors.dtype.kind not in "fiu" or not vectors.size:
        raise SpkidError(
            f"{path}: 'embeddings' must be numbers with a row an utterance, "
            f"not {vectors.dtype} of shape {vectors.shape}"
        )
    labels = {}
    for key in arrays.keys() & _LABELS:
        if arrays[key].shape != (len(vectors),):
            raise SpkidError(
                f"{path}: '{key}' has shape {arrays[key].shape} for {len(vectors)} embeddings"
            )
        labels[key] = _texts(arrays[key], f"{path}: '{key}'")
    ids = labels.get("ids") or [f"row {row}" for row in range(len(vectors))]
    vectors = finite_vectors(vectors, ids, path)
    utterances = []
    for row, speaker in enumerate(labels.get("speakers") or [""] * len(vectors)):
        where = f"{path}: {ids[row]}"
        if labelled and not speaker:
            raise SpkidError(f"{where}: the speaker is missing")
        session = labels["sessions"][row] or None if "sessions" in labels else None
        split = parse_split(labels["split"][row], where, labelled) if "split" in labels else None
        utterances.append(
            Utterance(
                where, speaker, session, split, name=ids[row] if "ids" in labels else str(row)
            )
        )
    return Corpus(path.stem, "embeddings", utterances, vectors)


def finite_vectors(vectors: Array, ids: list[str], path: Path) -> Array:
    """As float32."""
    with np.errstate(over="ignore"):
        vectors = vectors.astype(np.float32, copy=False)
    broken = np.flatnonzero(~np.isfinite(vectors.reshape(len(vectors), -1)).all(axis=1))
    if len(broken):
        raise SpkidError(f"{path}: NaN or infinite values in {first_few(ids[i] for i in broken)}")
    return vectors


def _texts(array: Array, where: str) -> list[str]:
    """Labels as text. A gap, which pandas leaves as NaN or "nan", is empty."""
    try:
        texts = np.char.decode(array) if array.dtype.kind == "S" else array.astype(str)
    except UnicodeDecodeError as error:
        raise SpkidError(f"{where} holds bytes that are not UTF-8; store strings") from error
    return ["" if text == "nan" else unicodedata.normalize("NFC", text) for text in texts.tolist()]


def _read_arrays(path: Path, labelled: bool) -> dict[str, Array]:
    if not zipfile.is_zipfile(path):
        raise SpkidError(f"{path}: not a .npz archive; write it with numpy.savez")
    try:
        with np.load(path, allow_pickle=False) as archive:
            found = list(archive.files)
            arrays = {key: archive[key] for key in found if key in ("embeddings", *_LABELS)}
    except (ValueError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise SpkidError(
            f"{path}: cannot be read ({error}); store numbers and strings, not Python objects"
        ) from error
    for key in ("embeddings", "speakers") if labelled else ("embeddings",):
        if key not in arrays:
            raise SpkidError(f"{path}: no array is named '{key}'; it has {first_few(found, 10)}")
    for key, slip in (("sessions", "session"), ("split", "splits"), ("speakers", "speaker")):
        if slip in found and key not in found:  # ignoring it would change the protocol unnoticed
            raise SpkidError(f"{path}: name the array '{slip}' '{key}'")
    return arrays
