"""Features: samples in, arrays out."""

from spkid.features.base import Embeddings, Feature
from spkid.features.literal import LiteralPitch
from spkid.features.pitch import Pitch
from spkid.features.spectral import MFCC, Spectrum, mfcc
from spkid.features.tracker import PitchTrack, stream_pitch, track_pitch

__all__ = [
    "MFCC",
    "Embeddings",
    "Feature",
    "LiteralPitch",
    "Pitch",
    "PitchTrack",
    "Spectrum",
    "mfcc",
    "stream_pitch",
    "track_pitch",
]
