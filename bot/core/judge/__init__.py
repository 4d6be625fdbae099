"""One small function per check, and the verdict that they add up to."""
