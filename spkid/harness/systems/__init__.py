"""Features, reducers, a solver and a norm: how they are named, fitted, tuned and fused."""
