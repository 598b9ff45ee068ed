"""A study's settings, from a TOML file or from flags."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from spkid.errors import SpkidError, unknown
from spkid.harness import spec
from spkid.text import read_text

FORMAT = 1
SYNTHETIC = "synthetic"


def _names(value: Any) -> Any:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return value
    return [name for item in items for name in spec.split(item, ",")]


def _sizes(value: Any) -> Any:
    """ "all" means the whole corpus alone, which every study runs: so, no further sizes."""
    items = [value] if isinstance(value, int) else _names(value)
    return [item for item in items if item != "all"] if isinstance(items, list) else items


Names = Annotated[list[str], BeforeValidator(_names), Field(min_length=1)]
Count = Annotated[int, Field(ge=1)]


class Study(BaseModel):
    """Every setting of a speaker benchmark. None means that the corpus decides."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    format: Count = FORMAT
    corpus: Annotated[str, Field(min_length=1)] = SYNTHETIC
    test: Annotated[str, Field(min_length=1)] | None = None
    features: Names | None = None
    reducers: Names | None = None
    solvers: Names | None = None
    norm: Names = Field(default=["none"])
    populations: Annotated[list[Annotated[int, Field(ge=2)]], BeforeValidator(_sizes)] | None = None
    samples: Annotated[list[Count], BeforeValidator(_sizes)] | None = None
    repeats: Count = 3
    seed: Annotated[int, Field(ge=0)] = 0
    jobs: Count | None = None
    timeout: Annotated[float, Field(gt=0, le=1e6)] = 3600.0

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))


def is_synthetic(corpus: str) -> bool:
    """A folder of that name is given as `./synthetic`."""
    return corpus.partition("[")[0].strip() == SYNTHETIC


def make_study(source: str | Path | None, settings: dict[str, Any]) -> Study:
    """The study that a file describes, or the default one on a corpus, with settings on top."""
    given = {key: value for key, value in settings.items() if value is not None}
    if "test" in given:
        given["test"] = _anchor_corpus(given["test"], Path())
    if source is not None and Path(source).suffix.lower() == ".toml":
        return _validate(_read_study(Path(source)).model_dump(exclude_unset=True) | given, "")
    if source is not None:
        given["corpus"] = _anchor_corpus(source, Path())
    return _validate(given, "")


def _read_study(path: Path) -> Study:
    """Paths in a study file are taken from its own folder."""
    from spkid.harness.plugins import anchor

    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SpkidError(f"{path}: not valid TOML: {error}") from error
    if isinstance(table.get("format"), int) and table["format"] > FORMAT:
        raise SpkidError(f"{path}: has format {table['format']}, from a newer spkid; upgrade spkid")
    study = _validate(table, f"{path}: ")
    changes: dict[str, Any] = {}
    for key in study.model_fields_set & {"corpus", "test"}:
        changes[key] = _anchor_corpus(getattr(study, key), path.parent)
    for key in study.model_fields_set & {"features", "reducers", "solvers"}:
        chains = (
            spec.split(text, "+") if key == "reducers" else [text] for text in getattr(study, key)
        )
        changes[key] = ["+".join(anchor(link, path.parent) for link in chain) for chain in chains]
    return study.model_copy(update=changes)


def _anchor_corpus(corpus: str | Path, folder: Path) -> str:
    if corpus == "":
        raise SpkidError("the corpus's path is empty")
    if isinstance(corpus, str) and is_synthetic(corpus):
        if (folder / corpus).exists():
            raise SpkidError(
                f"'{corpus}' is both a path and the built-in voices; "
                f"write ./{corpus} for the one, or {SYNTHETIC}[seed=0] for the other"
            )
        return corpus
    path = (folder / Path(corpus).expanduser()).absolute()
    # The last part keeps its name, and its own folder for relative paths, even if it is a link.
    return str(path.resolve() if path.name == ".." else path.parent.resolve() / path.name)


def _validate(table: dict[str, Any], where: str) -> Study:
    for key in table:
        if key not in Study.model_fields:
            raise SpkidError(where + unknown("setting", key, Study.model_fields))
    try:
        return Study.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise SpkidError(
            f"{where}{first['loc'][0]} cannot be {first['input']!r}: {reason}"
        ) from error
