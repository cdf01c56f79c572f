"""Building the book. Not part of the installed library."""
