"""The commands that harmonize."""

import typer

commands = typer.Typer()
