"""From text that people wrote to tasks and commands."""
