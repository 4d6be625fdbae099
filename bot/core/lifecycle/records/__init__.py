"""What crew stores: runs, their tasks with a type for each phase, and jobs."""
