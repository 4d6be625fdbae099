"""The whole system on one machine, for `crew run` and `crew demo`."""
