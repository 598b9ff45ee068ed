"""A study's speech: decoded once, audited, split, and kept as features in files."""
