"""`python -m chinchon_agents` is the `chinchon` command."""

from ._cli import main

main()
