"""From a snapshot to actions. Start at `decide`; docs/architecture.md follows one run through.

`records` are what is stored, and `transitions` alone changes a task's phase. A rule may ask `questions` and
answers with `actions`. Each package below holds the rules for one part of a run's life.
"""
