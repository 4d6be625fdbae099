"""One task, from its work order to its verdict."""
