"""The one error that bad input raises, and helpers that word it."""

from collections.abc import Iterable
from difflib import get_close_matches


class SpkidError(ValueError):
    """Input that spkid cannot use. The message says what, where, and what to do."""


def first_few(items: Iterable[object], limit: int = 5) -> str:
    """List the first items and count the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, which one was probably meant, and which ones exist."""
    choices = sorted(known)
    close = get_close_matches(name, choices, n=1)
    hint = f" (did you mean '{close[0]}'?)" if close else ""
    return f"unknown {kind} '{name}'{hint}; choose from: {', '.join(choices) or 'none'}"
