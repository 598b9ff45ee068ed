"""Features: samples in, arrays out."""

from spkid.features.base import Embeddings, Feature
from spkid.features.covariance import Covariance
from spkid.features.filterbank import fbank, mfcc
from spkid.features.literal import LiteralPitch
from spkid.features.pitch import Pitch
from spkid.features.spectral import MFCC, Spectrum
from spkid.features.supervector import Supervector
from spkid.features.tracker import PitchTrack, stream_pitch, track_pitch

__all__ = [
    "MFCC",
    "Covariance",
    "Embeddings",
    "Feature",
    "LiteralPitch",
    "Pitch",
    "PitchTrack",
    "Spectrum",
    "Supervector",
    "fbank",
    "mfcc",
    "stream_pitch",
    "track_pitch",
]
