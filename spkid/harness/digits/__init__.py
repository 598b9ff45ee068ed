"""The noise-robust digit recognition task."""
