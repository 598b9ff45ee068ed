"""The notation `name[key=value,value,key=value]`, which names a plugin and its parameter axes."""

import ast
import itertools
import os
import re
from pathlib import Path
from typing import Any

from spkid.errors import SpkidError

_WORDS = {"true": True, "false": False, "none": None}
_TOKEN = re.compile(r"""(?<=[=,({:])\s*(?:'[^']*'|"[^"]*")|.""", re.DOTALL)


def split(text: str, separator: str) -> list[str]:
    """Split at the separators that stand outside brackets and quoted values."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if depth < 0:
            break
        if token == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    if depth:
        raise SpkidError(f"the brackets in '{text}' do not match")
    return [part.strip() for part in parts if part.strip()]


def parse(spec: str) -> tuple[str, list[dict[str, Any]]]:
    """The name, and every combination of the parameters' values."""
    name, bracket, rest = (part.strip() for part in spec.partition("["))
    if bracket and not rest.endswith("]"):
        raise SpkidError(f"'{spec}' must end with ]")
    axes: dict[str, list[Any]] = {}
    values = None
    for item in split(rest[:-1], ","):
        if match := re.fullmatch(r"(\w+)\s*=\s*(.+)", item, re.DOTALL):
            if match[1] in axes:
                raise SpkidError(f"'{spec}' sets {match[1]} twice")
            values, item = axes.setdefault(match[1], []), match[2]
        if values is None:
            raise SpkidError(f"in '{spec}', write parameters as name=value, not '{item}'")
        values.append(_value(item))
    return name, [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]


def write(name: str, params: dict[str, Any]) -> str:
    """The text that `parse` reads back as this name and these parameters."""
    return f"{name}[{write_params(params)}]" if params else name


def write_params(params: dict[str, Any]) -> str:
    return ",".join(f"{key}={_text(value)}" for key, value in params.items())


def anchor(text: str, folder: Path) -> str:
    """Make a plugin's paths absolute, from `folder`: its own, and its parameters' files."""
    if text.startswith("onnx:"):
        return write("onnx", {"model": str((folder / text[5:]).expanduser().absolute())})
    for value in {v for params in parse(text)[1] for v in params.values() if isinstance(v, str)}:
        if {".", "/"} & set(value) and os.path.isfile(path := (folder / value).absolute()):  # noqa: PTH113
            written = rf"""(?<=[=,])\s*(['"]?){re.escape(value)}\1\s*(?=[,\]])"""
            text = re.sub(written, repr(str(path)).replace("\\", r"\\"), text)
    file, marker, rest = text.partition(".py:")
    return (
        f"{(folder / file).expanduser().absolute()}{marker}{rest}"
        if marker and "[" not in file
        else text
    )


def is_writable(value: Any) -> bool:
    """Whether a value survives being written and read."""
    return (_value(_text(value)) == value) is True


def _text(value: Any) -> str:
    is_word = isinstance(value, str) and re.fullmatch(r"[\w/.-]+", value) and _value(value) == value
    return str(value) if is_word else repr(value)


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text
