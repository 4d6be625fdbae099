"""From a passed PR to the base branch: a base that moves, stacks, the merge order, and the run's end."""
