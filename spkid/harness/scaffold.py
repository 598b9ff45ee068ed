"""Write a working plugin for its author to start from."""

import keyword
import re
from importlib.resources import files
from pathlib import Path
from string import Template

from spkid.errors import SpkidError, unknown

KINDS = ("feature", "reducer", "solver")


def new_plugin(name: str | Path, kind: str = "solver") -> str:
    """Write `name.py`, which must not exist, and return the `file.py:Class` that names it."""
    if kind not in KINDS:
        raise SpkidError(unknown("kind of plugin", kind, KINDS))
    path = Path(f"{str(name).removesuffix('.py')}.py")
    title = "".join(word[:1].upper() + word[1:] for word in re.split(r"[_-]", path.stem))
    if not title.isidentifier() or keyword.iskeyword(title):
        raise SpkidError(f"'{name}' cannot name a class; use letters, digits, - and _")
    template = files("spkid.harness").joinpath(f"templates/{kind}.txt").read_text("utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(Template(template).substitute(name=title))
    except FileExistsError:
        raise SpkidError(f"{path} exists; choose another name, or remove it") from None
    except OSError as error:
        raise SpkidError(f"cannot write {path}: {error.strerror}") from error
    return f"{path}:{title}"
