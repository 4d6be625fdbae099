"""Pure decisions: no network, disk, clock or database."""
