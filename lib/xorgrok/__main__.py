"""``python -m xorgrok``."""

from .cli import main

if __name__ == "__main__":
    main()
