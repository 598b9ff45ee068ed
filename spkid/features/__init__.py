"""Features: samples in, arrays out."""

from spkid.features.bands import Magnitudes
from spkid.features.base import Embeddings, Feature
from spkid.features.covariance import Covariance, LinearCovariance
from spkid.features.filterbank import fbank, mfcc
from spkid.features.literal import LiteralPitch
from spkid.features.onnx import ONNX
from spkid.features.pitch import Pitch
from spkid.features.segments import PhoneFrames, segment_vectors
from spkid.features.spectral import MFCC, Spectrum
from spkid.features.supervector import CentredSupervector, FineSupervector, Supervector
from spkid.features.tracker import PitchTrack, stream_pitch, track_pitch

__all__ = [
    "MFCC",
    "ONNX",
    "CentredSupervector",
    "Covariance",
    "Embeddings",
    "Feature",
    "FineSupervector",
    "LinearCovariance",
    "LiteralPitch",
    "Magnitudes",
    "PhoneFrames",
    "Pitch",
    "PitchTrack",
    "Spectrum",
    "Supervector",
    "fbank",
    "mfcc",
    "segment_vectors",
    "stream_pitch",
    "track_pitch",
]
