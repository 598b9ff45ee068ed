"""`spkid inspect`."""

from typing import Annotated

import spkid
from spkid.cli import options
from spkid.cli.options import option
from spkid.errors import SpkidError


def inspect(
    corpus: options.Source = None,
    test: Annotated[str | None, option("CORPUS", "The tests, if all of CORPUS enrols.")] = None,
    background: Annotated[str | None, option("CORPUS", "Other speakers, audited with it.")] = None,
    seed: options.Seed = None,
    run_commands: options.RunCommands = False,
) -> None:
    """Say what spkid understands of a corpus, and list all of its problems."""
    found = spkid.inspect(**locals())
    from spkid.report.parts import printable

    print("\n".join(map(printable, str(found).split("\n"))))
    if found.errors:
        raise SpkidError(printable(found.errors[0]))
