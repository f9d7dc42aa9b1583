"""`python -m chinchon_train`, which is how torchrun starts it."""

from ._cli import main

main()
