"""A run's append-only log between its lanes."""
