"""The commands that learn a grammar."""

import typer

learning = typer.Typer()
