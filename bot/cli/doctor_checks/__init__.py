"""The checks of `crew doctor`."""
