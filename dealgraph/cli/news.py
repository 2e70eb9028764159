"""Commands that ask about news networks and profit outlooks."""

from typer import Typer

app = Typer()
