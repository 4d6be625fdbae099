"""GitHub as crew reads and writes it."""
