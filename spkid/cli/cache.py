"""`spkid cache`."""

from typing import Annotated

from spkid.cli.options import switch


def cache(clear: Annotated[bool, switch("--clear", "Empty it.")] = False) -> None:
    """Show the cache of features and cells. SPKID_CACHE moves it, and SPKID_CACHE_SIZE sizes it."""
    from spkid.harness.running.cache import Cache

    with Cache() as opened:
        if clear:
            opened.clear()
        opened.shrink(opened.limit)
        folder, entries, size, limit = opened.usage()
    print(f"{folder}: {entries:,} entries, {size / 1e6:,.1f} MB of at most {limit / 1e6:,.1f} MB")
