"""From a snapshot of a repository to the next actions."""
