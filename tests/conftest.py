import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from spkid.corpus import SyntheticUtterance


@pytest.fixture(scope="session")
def data():
    """The folder of real speech."""
    if not os.environ.get("SPKID_DATA"):
        pytest.skip("SPKID_DATA is not set")
    return Path(os.environ["SPKID_DATA"]).absolute()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPKID_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def vectors():
    """Synthetic speakers' unit vectors. `each` may be a count for every speaker."""

    def make(speakers=12, each=15, dimensions=20, spread=0.8, seed=0):
        random = np.random.default_rng(seed)
        y = np.repeat(np.arange(speakers), each)
        means = spread * random.normal(size=(speakers, dimensions))
        X = means[y] + random.normal(size=(len(y), dimensions))
        return (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32), y

    return make


@pytest.fixture(scope="session")
def recordings():
    """Write synthetic speech as speaker/session/n.wav, or speaker/n.wav with no sessions."""

    def write(root, speakers=("ann", "bob", "cy"), sessions=2, each=3, seconds=1.0):
        for number, speaker in enumerate(speakers):
            for session in range(max(sessions, 1)):
                folder = Path(root, speaker, f"day{session}" if sessions else "")
                folder.mkdir(parents=True, exist_ok=True)
                for index in range(each):
                    sound = SyntheticUtterance(0, number, session, index, seconds)
                    soundfile.write(folder / f"{index}.wav", *sound.read())
        return Path(root)

    return write


@pytest.fixture
def embeddings(vectors, tmp_path):
    """Eight synthetic speakers' embeddings, in five sessions each."""
    X, y = vectors(8, 20)
    np.savez(tmp_path / "voices.npz", embeddings=X, speakers=y, sessions=np.arange(len(y)) % 5)
    return tmp_path / "voices.npz"


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("spkid"), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

    return run
