"""`spkid identify`."""

import json
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

import spkid
from spkid.cli import options
from spkid.cli.options import option, switch


def identify(
    audio: Annotated[
        list[str], typer.Argument(metavar="AUDIO...", help="Recordings, or folders of them.")
    ],
    model: Annotated[Path, option("FILE", "What spkid enroll wrote.")],
    top: Annotated[int, option("K", "Candidates to list. Default: 3.")] = 3,
    threshold: Annotated[
        float | None, option("X", "The least score to accept. Default: 0.")
    ] = None,
    closed_set: Annotated[bool, switch("--closed-set", "Never answer with a stranger.")] = False,
    channel: options.Channel = None,
    as_json: Annotated[bool, switch("--json", "Print one JSON object a line.")] = False,
) -> None:
    """Name the speaker of each recording, or say that it is none of the model's."""
    if closed_set and threshold is not None:
        raise spkid.SpkidError("give --threshold or --closed-set, and not both")
    _import_scikit_learn_alone()
    recognizer = spkid.Recognizer(model, top=top, threshold=threshold or 0, closed_set=closed_set)
    unread = []
    for found in recognizer.identify_files(audio, "AB".index(channel) if channel else None):
        if isinstance(found, spkid.SpkidError):
            unread.append(str(found))
            continue
        ranked = ", ".join(f"{speaker} {score:+.1f}" for speaker, score in found.candidates)
        line = f"{found.path}: {found.speaker or f'<{found.status}>'}  {ranked}".rstrip()
        print(json.dumps(found.as_dict()) if as_json else line)
        if found.warning:
            print(f"{found.path}: {found.warning}", file=sys.stderr)
    if unread:
        raise spkid.SpkidError("\n  ".join(unread))


def _import_scikit_learn_alone() -> None:
    """It imports pandas and scipy.stats unasked, which would nearly double this command's time.

    Both can still be imported afterwards, or meanwhile if anything in scipy.stats is used.
    """

    class Unused(ModuleType):
        def __getattr__(self, name: str) -> Any:
            if sys.modules.get(self.__name__) is self:
                del sys.modules[self.__name__]
            return getattr(import_module(self.__name__), name)

    held: dict[str, Any] = {"pandas": None, "scipy.stats": Unused("scipy.stats")}
    sys.modules.update(held | {name: sys.modules[name] for name in held.keys() & sys.modules})
    try:
        import_module("sklearn")
    finally:
        for name, stand_in in held.items():
            if sys.modules.get(name, ...) is stand_in:
                del sys.modules[name]
