"""What was said in each utterance of a corpus."""

import re
from pathlib import Path

from spkid.corpus.kaldi import read_list
from spkid.corpus.model import Corpus
from spkid.errors import SpkidError, first_few

_WORD = re.compile(r'[^\s.,;:!?"“”…\u200b]+')


def transcripts(corpus: Corpus) -> list[list[str]]:
    """Each utterance's words, in lower case and without punctuation.

    Kaldi's files are read only now, so that a fault in one stops no task that needs no words.
    """
    files = {u.text for u in corpus.utterances if isinstance(u.text, Path)}
    listed = {file: read_list(file, "utterance [words]") for file in files}
    if lacking := [u.id for u in corpus.utterances if u.text is None]:
        raise SpkidError(
            f"{corpus.name} has no transcripts for {first_few(lacking, 2)}; give a manifest with a "
            "column named text, a Kaldi directory with a file named text, or Aurora-2's file names"
        )
    texts = []
    for utterance in corpus.utterances:
        if isinstance(text := utterance.text, Path):
            if (entry := listed[text].get(utterance.name or "")) is None:
                raise SpkidError(f"{text}: no line for {utterance.name}")
            text = "".join(entry[1])
        texts.append(_WORD.findall((text or "").lower().replace("’", "'")))
    return texts
