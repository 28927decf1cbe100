"""The commands that learn a style, and measure music by it."""

import typer

commands = typer.Typer()
learning = typer.Typer()
