"""`spkid verify` and `spkid score`: the pairs in a trial list."""
