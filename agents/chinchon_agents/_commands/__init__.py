"""The `chinchon` command, and a match with a person."""
