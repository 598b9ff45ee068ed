"""What lists call their columns and their labels."""

import re

_PAIRS = (
    *(("target", "nontarget"), ("tgt", "imp"), ("tar", "non"), ("genuine", "impostor")),
    *(("client", "imposter"), ("same", "different"), ("true", "false"), ("yes", "no")),
    *(("y", "n"), ("1", "0"), ("+1", "-1"), ("1.0", "0.0"), ("1,0", "0,0")),
)
LABELS = {word: not side for pair in _PAIRS for side, word in enumerate(pair)}
LABELS |= {"non-target": False, "non_target": False, "non target": False}
NUMBER = re.compile(r"(?ai)[-+−]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity|nan)")

_THING = r"(id|name|path|file|wav|audio|utt|utterance|segment)"
_ROLES = {
    "model": rf"(enroll?|enroll?ment|model|ref|reference){_THING}*|{_THING}+(1|a)",
    "test": rf"(test|probe|segment){_THING}*|{_THING}+(2|b)",
    "label": r"labels?|key|(is)?target|targettype|trialtype|(is)?same(speaker)?|(ground)?truth",
    "score": r"scores?|llr|similarity",
    "channel": r"channel|side",
    "condition": r"conditions?",
}


def role(name: str) -> str | None:
    """What a column of this name holds."""
    letters = re.sub(r"[\s_#()-]", "", name.lower())
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, letters)), None)


def is_verdict(text: str) -> bool:
    """Whether this is a label that no utterance would be called."""
    return text.lower() in ("target", "nontarget", "non-target", "tgt", "imp")
