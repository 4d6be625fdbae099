"""The crew command, one file per subcommand."""
