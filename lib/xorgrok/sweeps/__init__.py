"""Grids of settings times runs: computing them, resuming them and summarising them."""

from .export import to_csv
from .running import sweep
from .summaries import summarise

__all__ = ["summarise", "sweep", "to_csv"]
