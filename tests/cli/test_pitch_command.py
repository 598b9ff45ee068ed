import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

from spkid import SpkidError
from spkid.cli import app
from spkid.corpus import SyntheticUtterance, sound
from spkid.features import track_pitch

LOW, HIGH = (SyntheticUtterance(0, k, 0, 0, pitch=f).read()[0] for k, f in ((0, 100), (1, 250)))


def pitch(*arguments):
    text = CliRunner().invoke(app, ["pitch", *arguments], catch_exceptions=False).stdout
    assert text.startswith("time,f0,strength\n")
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1).T


def test_a_long_recording_is_printed_as_one_track(monkeypatch):
    monkeypatch.setattr(sound, "PIECE", 25)
    soundfile.write("long.wav", samples := np.tile(LOW, 40), 16_000, "FLOAT")
    np.testing.assert_allclose(pitch("long.wav"), track_pitch(samples, 16_000), atol=0.0051)


def test_two_talkers_need_a_channel():
    soundfile.write("call.wav", np.stack([LOW, HIGH], axis=1), 16_000)
    for channel, hertz in (("A", 100), ("b", 250)):
        f0 = pitch("call.wav", "--channel", channel)[1]
        assert np.median(f0[f0 > 0]) == pytest.approx(hertz, rel=0.2)
    with pytest.raises(SpkidError, match=r"two talkers.*--channel A"):
        pitch("call.wav")


@pytest.mark.parametrize(
    ("name", "mark"), [("a.svg", b"f0 (Hz)"), ("new/a.PDF", b"%PDF"), ("a.png", b"\x89PNG")]
)
def test_the_plot_is_drawn_and_replaces_nothing_unasked(name, mark):
    soundfile.write("<b>&.wav", LOW, 16_000)
    soundfile.write("silent.wav", np.zeros(800), 16_000)
    pitch("<b>&.wav", "--plot", name)
    assert mark in (first := Path(name).read_bytes())
    assert b"<b>&" not in first
    with pytest.raises(SpkidError, match="another --plot, or pass --overwrite"):
        pitch("silent.wav", "--plot", name)
    assert Path(name).read_bytes() == first
    pitch("silent.wav", "--plot", name, "--overwrite")
    assert Path(name).read_bytes() != first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.wav"], "none.wav"),
        (["a.wav", "--plot=a.jpg"], ".svg"),
        (["a.wav", "--channel=B"], "B"),
    ],
)
def test_bad_input_prints_no_table(arguments, message):
    soundfile.write("a.wav", LOW, 16_000)
    done = CliRunner().invoke(app, ["pitch", *arguments])
    assert isinstance(done.exception, SpkidError)
    assert message in str(done.exception)
    assert not done.stdout


def test_a_closed_pipe_is_quiet_and_the_plot_is_still_drawn():
    soundfile.write("a.wav", LOW, 16_000)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "spkid", "pitch", "a.wav", "--plot", "a.svg"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=300)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "Strength" in Path("a.svg").read_text()
