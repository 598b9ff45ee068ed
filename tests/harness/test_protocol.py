import itertools

import numpy as np
import pytest

from spkid import SpkidError
from spkid.corpus import Corpus, Utterance
from spkid.harness.identification.plan import split_unread
from spkid.harness.identification.subsets import choose_sizes, make_subsets
from spkid.harness.speech.sets import Labels
from spkid.harness.speech.split import split_corpus


def corpus(rows):
    return Corpus("c", "test", [Utterance(str(n), *row) for n, row in enumerate(rows)])


def random_rows(seed):
    random = np.random.default_rng(seed)
    rows = [
        (f"s{speaker}", [None, *"abcdef"][session])
        for speaker in range(12)
        for session in random.integers(random.integers(1, 8), size=random.integers(1, 30))
    ]
    return [rows[i] for i in random.permutation(len(rows))]


@pytest.mark.parametrize("seed", range(15))
def test_sessions_never_cross_the_split(seed):
    rows = random_rows(seed)
    split = split_unread(corpus(rows), seed)
    tested = {row for row, is_test in zip(rows, split.is_test, strict=True) if is_test}
    enrolled = {row for row, is_test in zip(rows, split.is_test, strict=True) if not is_test}
    assert split.kind == "sessions"
    assert not tested & enrolled
    assert all(session is not None for _, session in tested)
    assert {speaker for speaker, _ in enrolled} == set(split.speakers)
    several = {a for (a, x), (b, y) in itertools.combinations(set(rows), 2) if a == b and x and y}
    assert {speaker for speaker, _ in tested} == several
    np.testing.assert_array_equal(
        split_unread(corpus(rows[::-1]), seed).is_test[::-1], split.is_test
    )


def test_it_is_said_when_hardly_anyone_has_two_sessions():
    split = split_unread(corpus([(f"s{n % 12}", "x") for n in range(36)] + [("s0", "y")]), 0)
    assert split.warnings[0].startswith("Only 1 of the 12 speakers could be tested")


def test_about_a_fifth_is_held_out_and_the_seed_picks_it():
    voices = corpus([(speaker, f"day{n % 10}") for speaker in "abcd" for n in range(50)])
    first, second = split_unread(voices, 0).is_test, split_unread(voices, 1).is_test
    assert first.mean() == second.mean() == 0.2
    assert (first != second).any()


@pytest.mark.parametrize("session", [None, "only"])
def test_without_two_sessions_it_is_80_20_and_says_so(session):
    split = split_unread(corpus([("a", session)] * 25 + [("b", session)] * 2 + [("c", session)]), 0)
    assert np.bincount(split.labels, split.is_test).tolist() == [5, 1, 0]
    assert "flatters" in split.warnings[0]


def test_a_given_split_is_kept_and_shared_sessions_are_counted():
    rows = [("a", "x", "train"), ("a", "x", "test"), ("b", "x", "train"), ("b", "y", "test")]
    split = split_unread(corpus(rows), 0)
    assert split.is_test.tolist() == [False, True, False, True]
    assert split.warnings[0].startswith("1 of 2 test utterances share a recording session")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a",), ("a",)], "single speaker, 'a'"),
        ([("a",), ("b",)], "no speaker has two utterances"),
        ([("a", None, "train"), ("b", None, "train")], "marks nothing as test"),
        (
            [("a", None, "train"), ("b", None, "test")],
            "never enrolled, so nothing could name them: b",
        ),
    ],
)
def test_what_cannot_be_tested_is_refused(rows, message):
    with pytest.raises(SpkidError, match=message):
        split_unread(corpus(rows), 0)


@pytest.mark.parametrize("seed", range(10))
def test_subsets_are_nested_and_stay_on_their_side(seed):
    split = split_unread(corpus(random_rows(seed)), seed)
    main, *others = make_subsets(split, [2, 5, 9, 12], [1, 3], 2, seed)
    assert len(main.train) + len(main.test) == len(split.labels)
    for _, group in itertools.groupby(others, lambda subset: (subset.experiment, subset.repeat)):
        for small, large in itertools.pairwise([*group, main]):
            assert set(small.train) < set(large.train)
            assert set() < set(small.test) <= set(large.test)
            counts = np.unique(split.labels[small.train], return_counts=True)[1]
            assert len(counts) == small.population
            assert counts.max() <= small.samples
            assert set(split.labels[small.test]) <= set(split.labels[small.train])
    assert [subset.population for subset in others] == [2, 5, 9, 2, 5, 9, 12, 12]
    assert set(others[1].train) != set(others[4].train)


def test_sizes_beyond_the_corpus_are_refused():
    split = split_unread(corpus([(f"s{n % 30}",) for n in range(750)]), 0)
    assert choose_sizes(split, None, None) == ([2, 5, 10], [2, 5, 10, 15])
    with pytest.raises(SpkidError, match="more than the 30 speakers"):
        choose_sizes(split, [31], None)
    with pytest.raises(SpkidError, match="no speaker enrols more than 20"):
        choose_sizes(split, None, [21])


def test_copies_stay_on_one_side_of_a_split_of_ours():
    voices = corpus([(speaker,) for speaker in "ab" for _ in range(20)])
    labels = Labels.of(voices.utterances, np.arange(40) // 2, np.ones(40, bool))
    is_test = split_corpus("c", voices.utterances, labels, 0).is_test
    assert is_test.sum() == 8
    np.testing.assert_array_equal(is_test[::2], is_test[1::2])
