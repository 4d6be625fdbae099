"""Who may start, and who waits for whom."""
