"""`python -m spkid`."""

from spkid.cli import main

main()
