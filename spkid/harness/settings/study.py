"""A study's settings, from a TOML file or from flags."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from spkid.errors import SpkidError, unknown
from spkid.harness.settings import spec
from spkid.harness.settings.objects import as_text
from spkid.harness.settings.presets import PRESETS
from spkid.text import read_text

FORMAT = 1
SYNTHETIC = "synthetic"
MADE_NOISES = ("white", "autoregressive")


def _names(value: Any) -> Any:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return value
    return [name for item in items for name in spec.split(item, ",")]


def _plugins(value: Any) -> Any:
    """From Python, classes and estimators may stand among the names."""
    items = value if isinstance(value, list | tuple) else [value]
    return _names([as_text(item) for item in items])


def _sizes(value: Any) -> Any:
    """`all` is the whole corpus alone, which every study runs: so, no further sizes."""
    items = [value] if isinstance(value, int) else _names(value)
    if not isinstance(items, list | tuple):
        return items
    return [item for item in items if str(item).lower() != "all"]


def _numbers(value: Any) -> Any:
    return [value] if isinstance(value, int | float) else _names(value)


def _paths(value: Any) -> Any:
    """A comma parts two paths, unless the whole names one."""
    items = [value] if isinstance(value, str | Path) else value
    if not isinstance(items, list | tuple):
        return value
    texts = [str(item) for item in items]
    return [part for text in texts for part in ([text] if Path(text).exists() else text.split(","))]


def _share(value: Any) -> Any:
    """A number, even if it came as text; else a corpus."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return value


Text = Annotated[str, Field(min_length=1)]
Seconds = Annotated[float, Field(ge=0.1, le=3600)]
Decibels = Annotated[float, Field(ge=-40, le=100)]
Axis = Literal["features", "reducers", "solvers", "norm", "all"]
Names = Annotated[list[str], BeforeValidator(_names), Field(min_length=1)]
Plugins = Annotated[list[str], BeforeValidator(_plugins), Field(min_length=1)]
Count = Annotated[int, Field(ge=1)]


class Settings(BaseModel):
    """The settings that every task has. None means that the corpus decides."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    format: Count = FORMAT
    corpus: Text = SYNTHETIC
    noise: Annotated[list[Text], BeforeValidator(_paths)] = Field(default=[])
    snrs: Annotated[list[Decibels], BeforeValidator(_numbers)] = Field(default=[])
    skip_unreadable: bool = False
    seed: Annotated[int, Field(ge=0)] = 0
    jobs: Count | None = None
    timeout: Annotated[float, Field(gt=0, le=1e6)] = 3600.0

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(exclude_none=True))


class Study(Settings):
    """The settings that both speaker protocols have."""

    background: Text | None = None
    preset: (
        Annotated[Literal["paper", "best"], BeforeValidator(lambda text: str(text).lower())] | None
    ) = None
    features: Plugins | None = None
    reducers: Plugins | None = None
    solvers: Plugins | None = None
    norm: Names = Field(default=["none"])
    augment: Annotated[int, Field(ge=0, le=20)] = 0
    tune: Annotated[list[str], BeforeValidator(_names)] = Field(default=[])
    fuse: Annotated[list[Axis], BeforeValidator(_names)] = Field(default=[])
    durations: Annotated[list[Seconds], BeforeValidator(_numbers)] = Field(default=[])
    metric: Literal["accuracy", "eer", "min_dcf10"] = "accuracy"


class BenchStudy(Study):
    """Identification."""

    test: Text | None = None
    strangers: (
        Annotated[Annotated[float, Field(ge=0, lt=1)] | Text, BeforeValidator(_share)] | None
    ) = None
    populations: Annotated[list[Annotated[int, Field(ge=2)]], BeforeValidator(_sizes)] | None = None
    samples: Annotated[list[Count], BeforeValidator(_sizes)] | None = None
    repeats: Count = 3


class VerifyStudy(Study):
    """Verification from a trial list."""

    trials: Text | None = None
    metric: Literal["eer", "min_dcf10"] = "eer"


class PhoneStudy(Settings):
    """Phoneme classification."""

    labels: Text | None = None
    tier: Text | None = None
    preset: Literal["tuned", "journal", "conference"] = "tuned"
    classifiers: Plugins | None = None
    training: Annotated[
        list[Literal["clean", "matched", "multi", "pooled"]],
        BeforeValidator(_names),
        Field(min_length=1),
    ] = Field(default=["clean"])


class DigitStudy(Settings):
    """Digit recognition."""

    test: Text | None = None
    preset: Text | None = None
    systems: Names | None = None
    each_noise: bool = False
    held_out: bool | None = None
    device: Literal["cpu", "cuda"] = "cpu"


COMMANDS: dict[str, type[Settings]] = {
    "bench": BenchStudy,
    "verify": VerifyStudy,
    "phones": PhoneStudy,
    "digits": DigitStudy,
}
Kind = TypeVar("Kind", bound=Settings)


def is_synthetic(corpus: str) -> bool:
    """A folder of that name is given as `./synthetic`."""
    return corpus.partition("[")[0].strip() == SYNTHETIC


def make_study(kind: type[Kind], source: str | Path | None, settings: dict[str, Any]) -> Kind:
    """The study that a file describes, or the default one on a corpus, with settings on top."""
    given = {
        key: str(value.absolute()) if isinstance(value, Path) else value
        for key, value in ({"corpus": source} | settings).items()
        if value is not None
    }
    stored = {}
    if source is not None and Path(source).suffix.lower() == ".toml":
        stored = _read_study(kind, Path(given.pop("corpus")))
    given = _anchored(_validate(kind, given, ""), Path())
    return _validate(kind, _with_preset(kind, stored) | _with_preset(kind, given), "")


def _with_preset(kind: type[Settings], settings: dict[str, Any]) -> dict[str, Any]:
    preset = PRESETS.get(settings.get("preset") or "", {})
    return {key: preset[key] for key in preset.keys() & kind.model_fields} | settings


def _read_study(kind: type[Settings], path: Path) -> dict[str, Any]:
    """Paths in a study file are taken from its own folder."""
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        hint = "; write a path with backslashes in single quotes" * ("\\" in read_text(path))
        raise SpkidError(f"{path}: not valid TOML: {error}{hint}") from error
    if not table:
        raise SpkidError(f"{path}: holds no settings")
    for flag in table.keys() & {"out", "overwrite", "scheduler", "fresh", "run_commands"}:
        raise SpkidError(f"{path}: {flag} is no setting of a study; give it as a flag")
    if isinstance(table.get("format"), int) and table["format"] > FORMAT:
        raise SpkidError(f"{path}: has format {table['format']}, from a newer spkid; upgrade spkid")
    settings = _anchored(_validate(kind, table, f"{path}: "), path.parent)
    for key in settings.keys() & {"features", "reducers", "solvers", "classifiers"}:
        chains = ([text] if key == "solvers" else spec.split(text, "+") for text in settings[key])
        settings[key] = [
            "+".join(spec.anchor(link, path.parent) for link in chain) for chain in chains
        ]
    return settings


def _anchored(study: Settings, folder: Path) -> dict[str, Any]:
    """The settings that were given, with their paths made absolute."""
    settings = study.model_dump(exclude_unset=True)
    for key in ("corpus", "test", "background", "strangers", "trials", "labels"):
        if isinstance(settings.get(key), str):
            settings[key] = _anchor_corpus(settings[key], folder)
    if "noise" in settings:
        settings["noise"] = [n if n in MADE_NOISES else _absolute(n, folder) for n in study.noise]
    return settings


def _anchor_corpus(corpus: str, folder: Path) -> str:
    if not is_synthetic(corpus):
        return _absolute(corpus, folder)
    if (folder / corpus).exists():
        raise SpkidError(
            f"'{corpus}' is both a path and the built-in voices; "
            f"write ./{corpus} for the one, or {SYNTHETIC}[seed=0] for the other"
        )
    return corpus


def _absolute(text: str, folder: Path) -> str:
    path = (folder / Path(text).expanduser()).absolute()
    # The last part keeps its name, and its own folder for relative paths, even if it is a link.
    return str(path.resolve() if path.name == ".." else path.parent.resolve() / path.name)


def _validate(kind: type[Kind], table: dict[str, Any], where: str) -> Kind:
    for key in table:
        if key not in kind.model_fields:
            if takers := [name for name, other in COMMANDS.items() if key in other.model_fields]:
                commands = " and ".join(takers)
                raise SpkidError(f"{where}'{key}' is a setting of spkid {commands} alone")
            raise SpkidError(where + unknown("setting", key, kind.model_fields))
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise SpkidError(
            f"{where}{first['loc'][0]} cannot be {first['input']!r}: {reason}"
        ) from error
