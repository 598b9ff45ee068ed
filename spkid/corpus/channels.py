"""Choose among a recording's channels when none is named."""

import numpy as np

from spkid.compute import Array
from spkid.corpus.activity import is_steady
from spkid.errors import SpkidError

CROSSTALK = 1e-3  # a channel 30 dB below the loudest is nobody's
TOGETHER = 0.7  # the correlation of two microphones' levels, for one talker
FRAMES = 20  # a second


def choose_channel(samples: Array, rate: int, earlier: int | None) -> int | None:
    """The talker's channel: the one from `earlier` pieces, or the loudest. None if all is silent.

    One channel, not their mean, since spaced or inverted microphones cancel when summed.
    """
    hop = max(min(rate // FRAMES, len(samples)), 1)
    columns = [samples[: len(samples) // hop * hop, n] for n in range(samples.shape[1])]
    levels = np.array([column.reshape(-1, hop).std(axis=1) for column in columns], float)
    powers = np.square(levels).sum(axis=1)
    if not powers.any():
        return earlier
    heard = [n for n, power in enumerate(powers) if power > CROSSTALK * powers.max()]
    talking = [n for n in heard if not is_steady(columns[n], rate)]
    chosen = max(talking or heard, key=powers.__getitem__) if earlier is None else earlier
    if any(not _rise_together(levels[chosen], levels[other]) for other in talking):
        raise SpkidError(
            "its channels hold different sounds, perhaps two talkers; name one, as in a "
            "manifest's channel column or a wav.scp's sph2pipe -c"
        )
    return chosen


def _rise_together(one: Array, other: Array) -> bool:
    one, other = one - one.mean(), other - other.mean()
    return len(one) < 4 or bool(one @ other > TOGETHER * np.sqrt((one @ one) * (other @ other)))
