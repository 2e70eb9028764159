"""Commands that serve the workspace and keep watch over it."""

from typer import Typer

app = Typer()
