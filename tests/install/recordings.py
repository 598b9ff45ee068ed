"""Write a small corpus of synthetic voices into the folder that the argument names."""

import sys
from itertools import product
from pathlib import Path

import soundfile

from spkid.corpus import SyntheticUtterance

for speaker, session, take in product(range(3), range(2), range(4)):
    path = Path(sys.argv[1], f"speaker{speaker}", f"day{session}", f"{take}.wav")
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, *SyntheticUtterance(0, speaker, session, 4 * session + take, 1.0).read())
