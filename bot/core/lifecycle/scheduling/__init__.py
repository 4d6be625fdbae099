"""Whose turn it is: dependencies, held paths, slots, budgets and scouts."""
