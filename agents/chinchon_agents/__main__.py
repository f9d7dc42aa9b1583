"""`python -m chinchon_agents` is the `chinchon` command."""

from ._app.cli import main

main()
