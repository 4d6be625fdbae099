"""What writers ask for: labels, commands, and the text that they approve."""
