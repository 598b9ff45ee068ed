"""Run any cell in a process of its own, here or on a cluster, and cache what it gives."""
