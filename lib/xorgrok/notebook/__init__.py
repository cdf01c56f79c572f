"""Support for parameterised notebooks: reading parameters, saving figures, checking claims."""

from .page import Page

__all__ = ["Page"]
