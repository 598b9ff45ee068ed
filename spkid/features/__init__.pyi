from .bands import Magnitudes
from .base import Embeddings, Feature
from .covariance import Covariance, LinearCovariance
from .filterbank import fbank, mfcc
from .literal import LiteralPitch
from .onnx import ONNX
from .pitch import Pitch
from .segments import PhoneFrames, segment_vectors
from .spectral import MFCC, Spectrum
from .supervector import CentredSupervector, FineSupervector, Supervector
from .tracker import PitchTrack, stream_pitch, track_pitch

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
