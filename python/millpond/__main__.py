"""`python -m millpond` is the `millpond` command."""

from ._command import main

main()
