"""The git program, typed."""
