"""Observe, decide, act: the only place where a task changes state."""
