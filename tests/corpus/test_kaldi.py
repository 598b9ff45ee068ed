import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from spkid import SpkidError
from spkid.corpus import Clip, SyntheticUtterance
from spkid.corpus.kaldi import read_kaldi
from spkid.corpus.shell import Command
from spkid.corpus.survey import survey

ONE, OTHER = (SyntheticUtterance(0, speaker, 0, 0, 3.0).read()[0] for speaker in (0, 1))


def sounds(entry, segments=None, folder="data/train", **options):
    for name, channels in (
        ("a.wav", [ONE]),
        ("my call.wav", [ONE, OTHER]),
        ("b.wav", [ONE, ONE / 2]),
    ):
        soundfile.write(name, np.column_stack(channels), 16_000, "FLOAT")
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "wav.scp").write_text(f"r {entry}\n")
    if segments:
        lines = (f"u{number} r {times}\n" for number, times in enumerate(segments))
        Path(folder, "segments").write_text("".join(lines))
    return [u.sound for u in read_kaldi(Path(folder), labelled=False, **options).utterances]


PLAIN = {
    "cat a.wav": ONE,
    "flac -c -d -s a.wav": ONE,
    "cat a.wav|flac -cd --skip=0:01 --until=0:02.5 - 2>/dev/null": ONE[16_000:40_000],
    "wav-copy a.wav -": ONE,
    "$KALDI_ROOT/tools/sph2pipe_v2.5/sph2pipe -f wav -p -c 2 'my call.wav'": OTHER,
    "sph2pipe -f rif -t 1:2 -c1 my\\ call.wav": ONE[16_000:32_000],
    "sph2pipe -f wav -t 1: a.wav | sox -t wav - -t wav - trim 0.5 1": ONE[24_000:40_000],
    'sox "my call.wav" -t wav -c 1 - remix 2': OTHER,
    "sox a.wav -r 8k -b 16 -e signed-integer -t wav -": soxr.resample(ONE, 16_000, 8000),
    "sox b.wav --channels 1 --type=wav -": 0.75 * ONE,
    "sox a.wav -t wav - trim 0:01 =2": ONE[16_000:32_000],
    "sox a.wav -t wav - trim 1 30": ONE[16_000:],
    "ffmpeg -v 8 -i a.wav -f wav -acodec pcm_s16le -": ONE,
    "ffmpeg -nostdin -ss 1 -i a.wav -to 1.5 -ac 1 -ar 16000 -f wav pipe:1": ONE[16_000:40_000],
    "ffmpeg -i a.wav -ss 1 -to 1.5 -f wav -": ONE[16_000:24_000],
    "ffmpeg -i 'my call.wav' -ac 1 -af 'pan=mono|c0=c1' -f wav -": OTHER,
    "ffmpeg -i 'my call.wav' -map_channel 0.0.1 -t 2 -f wav -": OTHER[:32_000],
}


@pytest.mark.parametrize("command", PLAIN)
def test_plain_commands_are_read_with_no_shell(command):
    (sound,) = sounds(f"{command} |", run_commands=True)
    assert isinstance(sound, Clip)
    np.testing.assert_allclose(sound.read()[0], PLAIN[command], atol=1e-6)


@pytest.mark.parametrize(
    "command",
    [
        *("touch ran", "cat a.wav; touch ran", "cat $(touch ran)", 'cat "`touch ran`"', ""),
        *("cat a.wav > ran", "cat a.wav && touch ran", "cat a.wav || cat b.wav", "cat *.wav"),
        *("cat a.wav b.wav", "cat $DATA/a.wav", "cat 'a.wav", "cat a.wav | cat b.wav", "cat -"),
        *("sox a.wav -t wav - speed 0.9", "sox -v 2 a.wav -t wav -", "sox a.wav ran", "sox a.wav"),
        *("sox -m a.wav b.wav -t wav -", "sox -t raw -r 8k a.wav -t wav -", "sox a.wav -r"),
        *("sox a.wav -e u-law -t wav -", "sox a.wav -t wav - trim 80s", "sox a.wav -r inf -"),
        *("sox a.wav -t wav - rate 8k rate 16k", "sox b.wav -t wav - remix 1,2", "sph2pipe -c 0 x"),
        *("ffmpeg -i a.wav -af volume=2 -f wav -", "ffmpeg -i a.wav -i b.wav -f wav -"),
        *("ffmpeg -f s16le -i a.wav -f wav -", "sph2pipe -s 0:99 a.wav", "flac --skip=9 a.wav"),
    ],
)
def test_other_commands_are_refused_and_not_run(command):
    with pytest.raises(SpkidError, match=r"wav\.scp, line 1: .*--run-commands"):
        sounds(f"{command} |")
    assert not Path("ran").exists()


@pytest.mark.parametrize("entry", ["my call.wav", "ffmpeg -i 'my call.wav' -ac 1 -f wav - |"])
def test_two_talkers_are_never_blended(entry):
    with pytest.raises(SpkidError, match="two talkers"):
        sounds(entry)[0].read()


def test_segments_count_from_the_commands_output_and_may_name_a_channel():
    first, rest = sounds("sox 'my call.wav' -t wav - trim 1 1.5 |", ["0.5 1 1", "1 -1 0"])
    np.testing.assert_array_equal(first.read()[0], OTHER[24_000:32_000])
    np.testing.assert_array_equal(rest.read()[0], ONE[32_000:40_000])


@pytest.mark.parametrize(
    ("entry", "times", "message"),
    [
        ("sox a.wav -t wav - trim 1 1 |", "0 2", r"segments, line 1: .*past the file's end at 1 s"),
        ("a.wav", "0 1 A", "no channel 'A'"),
        ("sph2pipe -c 2 b.wav |", "0 1 1", "no channel '1'"),
        ("sox a.wav -t wav -", "0 1", r"must end with \|"),
        ("audio.ark:17", "0 1", "inside an archive"),
    ],
)
def test_a_faulty_entry_is_named(entry, times, message):
    with pytest.raises(SpkidError, match=message):
        sounds(entry, [times])


def test_interpolated_audio_keeps_its_true_rate():
    (sound,) = sounds("sox a.wav -r 48000 -t wav - |")
    assert (sound.read()[1], survey(sound).rate) == (48_000, 16_000)


@pytest.mark.parametrize("entry", ["a.wav", "cat a.wav |", "head -c 999999 a.wav |"])
def test_paths_count_from_the_recipes_root_wherever_we_are(entry, monkeypatch, tmp_path_factory):
    sounds(entry, run_commands=True)
    folder = Path("data/train").absolute()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    (utterance,) = read_kaldi(folder, labelled=False, run_commands=True).utterances
    np.testing.assert_array_equal(utterance.sound.read()[0], ONE)


def test_a_shell_runs_a_command_once_for_its_segments_and_anew_for_each_reading():
    command = "echo x >> ran; cat a.wav |"
    first, second = sounds(command, ["0 1", "1 2"], run_commands=True)
    assert isinstance(first, Command)
    assert first.identity() is None
    np.testing.assert_array_equal(np.append(first.read()[0], second.read()[0]), ONE[:32_000])
    assert Path("ran").read_text() == "x\n"
    again = sounds(command, run_commands=True)[0]
    shutil.copy("b.wav", "a.wav")
    again.read()
    assert Path("ran").read_text() == "x\nx\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [("cat a.wav; echo oh >&2; exit 3", "status 3: oh"), ("true", "empty"), ("date", "as audio")],
)
def test_a_command_that_fails_is_named(command, message):
    with pytest.raises(SpkidError, match=f"the command '{command}': .*{message}"):
        sounds(f"{command} |", run_commands=True)[0].read()


def test_mu_law_shorten_is_left_to_sph2pipe_if_commands_may_run():
    Path("x.sph").write_bytes(b"NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\n")
    Path("sph2pipe").write_text("#!/bin/sh\ncat a.wav\n")
    Path("sph2pipe").chmod(0o700)
    entry = "./sph2pipe -f wav -p -c 1 x.sph |"
    np.testing.assert_array_equal(sounds(entry, run_commands=True)[0].read()[0], ONE)
    with pytest.raises(SpkidError, match=r"x\.sph: .*mu-law shorten.*--run-commands"):
        sounds(entry)[0].read()
