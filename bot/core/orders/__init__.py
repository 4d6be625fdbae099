"""Work orders: what an agent is told."""
