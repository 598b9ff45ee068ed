import os
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr

from spkid import SpkidError
from spkid.corpus import Clip, SyntheticUtterance, ffmpeg, source
from spkid.corpus.survey import survey

RATE = 16_000
SPEECH = np.round(SyntheticUtterance(0, 0, 0, 0, 12.0).read()[0] * 2**15) / 2**15
SIMPLE = ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "CAF", "NIST", "FLAC"]
ENCODED = {
    "m4a": ("mp4", "aac"),
    "aac": ("adts", "aac"),
    "alac": ("mp4", "alac"),
    "mp3": ("mp3", "libmp3lame"),
    "webm": ("webm", "libopus"),
    "opus": ("ogg", "libopus"),
}


def write(kind, name="x.wav", samples=SPEECH, **options):
    """Under a name that does not tell the format."""
    if kind in SIMPLE:
        soundfile.write(name, (samples * 2**15).astype(np.int16), RATE, format=kind)
        return Path(name)
    form, codec = ENCODED[kind]
    with av.open(name, "w", form, options={"movflags": "faststart"} | options) as container:
        stream = container.add_stream(codec, RATE, layout="mono")
        stream.codec_context.options = {"compression_level": "9" if kind == "mp3" else "0"}
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode())
    return Path(name)


@pytest.mark.parametrize("name", ["x.MP3", "x.raw", "x", os.fsdecode(b"caf\xe9.au")])
@pytest.mark.parametrize("kind", [*SIMPLE, "alac"])
def test_content_decides_the_format(kind, name):
    np.testing.assert_array_equal(Clip(write(kind).rename(name)).read()[0], SPEECH)


@pytest.mark.parametrize("suffix", ["au", "gsm", "vox", "raw", "ul", "mp3"])
def test_an_extension_does_not_make_audio_of_other_bytes(suffix):
    Path(f"x.{suffix}").write_bytes(b"These are my notes. " * 999)
    with pytest.raises(SpkidError, match="cannot be read as audio"):
        Clip(Path(f"x.{suffix}")).read()


@pytest.mark.parametrize("kind", [*SIMPLE, *ENCODED])
def test_a_file_that_is_cut_short_is_named(kind):
    path = write(kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    with pytest.raises(SpkidError, match=r"x\.wav: .*cut short or damaged"):
        Clip(path).read()


@pytest.mark.parametrize("kind", ["FLAC", *ENCODED])
def test_a_hole_in_a_compressed_file_is_named(kind):
    path = write(kind)
    content, third = path.read_bytes(), path.stat().st_size // 3
    path.write_bytes(content[:third] + bytes(third // 2) + content[third + third // 2 :])
    with pytest.raises(SpkidError, match="cut short or damaged"):
        Clip(path).read()


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_from_a_pipe_states_no_length_and_is_read_whole(size):
    content = write("WAV").read_bytes()
    Path("x.wav").write_bytes(content[:40] + size.to_bytes(4, "little") + content[44:])
    np.testing.assert_array_equal(Clip(Path("x.wav")).read()[0], SPEECH)


@pytest.mark.parametrize("kind", ["mp3", "opus"])
def test_joined_files_are_read_to_the_end(kind):
    Path("both").write_bytes(write(kind).read_bytes() + write(kind, "y").read_bytes())
    assert survey(Clip(Path("both"))).seconds == pytest.approx(24, abs=0.2)


def test_an_mp3_with_no_length_that_starts_at_a_high_bit_rate_is_read_to_the_end():
    parts = [np.random.default_rng(0).normal(0, 0.2, RATE), np.zeros(9 * RATE)]
    soundfile.write(
        "x.mp3", np.concatenate(parts), RATE, bitrate_mode="VARIABLE", compression_level=0
    )
    content = Path("x.mp3").read_bytes()
    Path("x.mp3").write_bytes(content[content.index(content[:2], 100) :])  # without the header
    assert survey(Clip(Path("x.mp3"))).seconds == pytest.approx(10, abs=0.2)


def test_opus_whose_times_drift_is_read():
    with av.open(write("opus", "y"), "r") as given, av.open("x.opus", "w") as out:
        stream = out.add_stream_from_template(given.streams.audio[0])
        for number, packet in enumerate(p for p in given.demux() if p.size):
            packet.pts = packet.dts = packet.pts - 200 * (number > 300)
            packet.stream = stream
            out.mux(packet)
    with pytest.raises(soundfile.LibsndfileError):
        soundfile.read("x.opus")
    samples, rate = Clip(Path("x.opus")).read()
    assert (rate, round(len(samples) / rate, 1)) == (RATE, 12)
    assert np.corrcoef(samples, SPEECH[: len(samples)])[0, 1] > 0.9


@pytest.mark.parametrize("kind", ENCODED)
def test_segments_are_exact_and_cost_no_more_than_their_length(kind, monkeypatch):
    whole, rate = Clip(path := write(kind)).read()
    decoded, convert = [], ffmpeg._samples
    monkeypatch.setattr(ffmpeg, "_samples", lambda f: decoded.append(f.samples) or convert(f))
    for start in np.random.default_rng(0).uniform(0, 11, 8):
        samples = Clip(path, start, start + 0.5).read()[0]
        expected = whole[round(start * rate) : round((start + 0.5) * rate)]
        assert np.std(samples - expected) < 0.1 * np.std(expected)  # a sample's shift gives more
    assert sum(decoded) < 8 * 2 * rate


def test_a_file_that_is_replaced_is_read_anew():
    assert survey(Clip(write("alac"))).seconds == 12
    assert survey(Clip(write("alac", samples=SPEECH[:RATE]))).seconds == 1


@pytest.mark.parametrize("kind", ["WAV", "alac"])
def test_a_long_recording_comes_in_equal_pieces(kind):
    long = np.tile(SPEECH, 31)
    pieces = [samples for samples, _ in Clip(write(kind, samples=long), 1.0).pieces()]
    assert [len(piece) / RATE for piece in pieces] == [185.5, 185.5]
    np.testing.assert_array_equal(np.concatenate(pieces), long[RATE:])


def test_resampling_leaves_no_seam_between_pieces():
    long = np.tile(SPEECH, 31)
    samples, rate = Clip(write("WAV", samples=long), rate=8000).read()
    np.testing.assert_allclose(samples, soxr.resample(long, RATE, rate), atol=1e-5)


def test_memory_does_not_grow_with_a_recordings_length():
    def peak(pieces):
        with soundfile.SoundFile("x.wav", "w", 4000, 1) as file:
            for _ in range(pieces):
                file.write(np.tile(SPEECH[::4], 30))
        tracemalloc.start()
        assert survey(Clip(Path("x.wav"))).seconds == 360 * pieces
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3) * 1.3 > peak(12)


def test_a_second_talker_late_in_a_long_recording_is_noticed():
    speech, silence = np.tile(SPEECH[::4], 20), np.zeros(240 * 4000)
    soundfile.write("x.wav", np.column_stack([[*speech, *silence], [*silence, *speech]]), 4000)
    with pytest.raises(SpkidError, match="two talkers"):
        Clip(Path("x.wav")).read()


@pytest.mark.parametrize("kind", ["FLAC", "m4a"])
def test_a_recording_past_the_limit_is_refused_before_it_is_decoded(kind, monkeypatch):
    path = write(kind)
    monkeypatch.setattr(source, "LONGEST", 10)
    monkeypatch.setattr(ffmpeg, "_samples", None)
    with pytest.raises(SpkidError, match="the limit for a recording"):
        Clip(path).read()


def test_what_is_no_recording_is_named():
    os.mkfifo("pipe.wav")
    soundfile.write("slow.wav", SPEECH, 1)
    for name, message in ("pipe", "not a file"), ("slow", "rate is 1 Hz"), ("gone", "No such file"):
        with pytest.raises(SpkidError, match=rf"{name}\.wav: .*{message}"):
            Clip(Path(f"{name}.wav")).read()


@pytest.mark.parametrize("kind", ["WAV", "NIST", "FLAC", "m4a", "mp3", "opus", "webm"])
def test_any_damage_to_a_header_gives_audio_or_our_error(kind):
    content, random = write(kind, samples=SPEECH[:RATE]).read_bytes(), np.random.default_rng(0)
    refused = 0
    for number in range(30):
        changed = np.frombuffer(content, np.uint8).copy()
        changed[random.integers(0, random.choice([48, 800]), 4)] = random.integers(0, 256, 4)
        Path(f"{number}.wav").write_bytes(changed)
        try:
            survey(Clip(Path(f"{number}.wav"), number % 2 * 0.7))
        except SpkidError:
            refused += 1
    assert refused


def test_a_flac_of_no_samples_has_no_speech():
    header = bytearray(write("FLAC").read_bytes()[:42])
    header[4], header[22:26] = 0x80, bytes(4)  # the last block of the header; its count of samples
    Path("x.flac").write_bytes(header)
    assert survey(Clip(Path("x.flac")))[:3] == (0, 0, RATE)
