"""The commands that learn a taste."""

import typer

learning = typer.Typer()
