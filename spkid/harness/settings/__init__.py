"""A study's settings, and the notation of their parameters."""
