"""What GitHub shows of a run: its report, labels and PR, and the issues filed for it."""
