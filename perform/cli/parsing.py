"""The commands that parse a melody, and fit the weights of a grammar."""

import typer

commands = typer.Typer()
learning = typer.Typer()
