import librosa
import numpy as np
import pytest

from spkid.corpus.degrade import mix
from spkid.corpus.spoken import SpokenDigits
from spkid.features.bands import Magnitudes, cepstra, estimate_snr
from spkid.metrics.words import word_accuracy, word_errors
from spkid.sparse.hmm import StateMixtures, label_states
from spkid.sparse.viterbi import Decoder, Graph, align, state_count, states_of


@pytest.mark.parametrize("seed", range(5))
def test_the_best_path_is_librosas(seed):
    random = np.random.default_rng(seed)
    moves, start = random.dirichlet(np.ones(6), 6), random.dirichlet(np.ones(6))
    likelihoods = random.random((40, 6))
    arcs = np.indices((6, 6)).reshape(2, -1)
    graph = Graph(np.arange(6), *arcs, np.log(moves).ravel(), np.log(start), np.zeros(6))
    theirs = librosa.sequence.viterbi(likelihoods.T, moves, p_init=start)
    np.testing.assert_array_equal(graph.best_path(np.log(likelihoods)), theirs)


@pytest.mark.parametrize("models", [[-1], [1, 1, 1], [-1, 2, -1, 0, 0, -1], [0]])
def test_repeated_words_and_pauses_are_decoded_and_aligned(models):
    states = np.concatenate([states_of(model) for model in models])
    states = states.repeat(np.random.default_rng(0).integers(1, 4, len(states)))
    scores, words = 20.0 * np.eye(state_count(3))[states], [m for m in models if m >= 0]
    assert Decoder(3, 5.0).decode(scores) == words
    np.testing.assert_array_equal(align(scores, words), states)


def test_a_word_takes_nine_frames_or_more():
    assert [len(align(np.zeros((frames, 19)), [0])) for frames in (1, 8, 9)] == [0, 0, 9]
    assert Decoder(1, 0.0).decode(np.zeros((1, 19))) == []


def test_training_from_transcripts_finds_the_states():
    random = np.random.default_rng(0)
    centres = random.normal(0, 1.5, (state_count(3), 8)).astype(np.float32)
    centres[:3, 0], centres[3:, 0] = -6, 2
    texts = random.integers(3, size=(50, 3)).tolist()
    truths = [np.concatenate([states_of(w) for w in (-1, *text, -1)]) for text in texts]
    truths = [states.repeat(random.integers(2, 5, len(states))) for states in truths]
    heard = [centres[s] + random.normal(0, 0.5, (len(s), 8)).astype(np.float32) for s in truths]
    labels = np.concatenate(label_states(heard[:40], texts[:40], 3))
    assert np.mean((labels - 3) // 16 == (np.concatenate(truths[:40]) - 3) // 16) > 0.95
    model = StateMixtures.fit(np.concatenate(heard[:40]), labels, state_count(3))
    assert [Decoder(3, 10.0).decode(model.scores(one)) for one in heard[40:]] == texts[40:]


@pytest.mark.parametrize(
    ("said", "heard", "errors"),
    [
        ("123", "123", (0, 0, 0)),
        ("123", "", (0, 3, 0)),
        ("", "12", (0, 0, 2)),
        ("12", "23", (0, 1, 1)),
        ("kitten", "sitting", (2, 0, 1)),
    ],
)
def test_word_errors(said, heard, errors):
    assert word_errors(said, heard) == errors


def test_word_accuracy_counts_words_and_may_be_negative():
    words, speakers = np.array([1, 9, 5, 5]), np.array([0, 1, 2, 2])
    for errors, expected in (([1, 0, 1, 0], 0.9), ([9, 9, 6, 6], -0.5), ([0, 0, 0, 0], 1.0)):
        found = word_accuracy(np.array(errors), words, speakers)
        assert found.value == pytest.approx(expected)
        assert found.low < found.value <= found.high


def test_the_snr_is_estimated_from_the_audio_at_any_level():
    speech, rate = SpokenDigits(0, 0, 0, 0, digits=(4, 0, 7)).read()
    noise = np.random.default_rng(0).standard_normal(len(speech), np.float32)
    heard = [Magnitudes().extract(mix(speech, noise, rate, snr), rate) for snr in (-5, 5, 15)]
    # Half of white noise lies above the bands.
    np.testing.assert_allclose([*map(estimate_snr, heard)], [-2, 8, 18], atol=3)
    assert estimate_snr(heard[1] / 1000) == pytest.approx(estimate_snr(heard[1]), abs=1e-3)
    np.testing.assert_allclose(cepstra(heard[1] / 1000), cepstra(heard[1]), atol=1e-3)
    assert not cepstra(np.zeros((5, 23), np.float32)).any()
