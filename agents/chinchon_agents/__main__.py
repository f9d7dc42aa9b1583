"""`python -m chinchon_agents` is the `chinchon` command."""

from ._commands.cli import main

main()
