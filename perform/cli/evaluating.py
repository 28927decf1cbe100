"""The commands that count n-grams, compare models and classify music."""

import typer

commands = typer.Typer()
