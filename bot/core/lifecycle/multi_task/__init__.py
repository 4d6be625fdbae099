"""A run with lanes: their order, their board, and merging them into the run's branch."""
