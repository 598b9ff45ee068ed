"""The phoneme classification task."""
