"""The `chinchon` command, and the terminal game."""
