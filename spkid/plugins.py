"""What `spkid plugins` does, from Python."""

from spkid.harness.contract import check_plugin as check
from spkid.harness.plugins import catalogue
from spkid.harness.scaffold import new_plugin as new

__all__ = ["catalogue", "check", "new"]
