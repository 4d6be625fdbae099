"""A local stand-in for the part of GitHub that crew uses."""
