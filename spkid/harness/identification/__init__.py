"""`spkid bench` and `spkid inspect`: every test against a gallery."""
