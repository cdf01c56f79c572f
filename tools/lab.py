"""Lay out the book for JupyterLab, as the site's download does: ``python -m tools.lab``.

The folder ``lab`` links to the files in ``book``, so an edited chapter is saved to its source. Only
the pages that need Sphinx are written there, as rendered.
"""

import os
import sys
import tempfile
from pathlib import Path

from xorgrok._runtime.writing import write_atomically
from xorgrok.errors import XorgrokError

from .build import render
from .chapters import ROOT, chapters, manual
from .download import as_rendered, needs_sphinx


def _link(link: Path, source: Path) -> None:
    try:
        link.symlink_to(os.path.relpath(source, link.parent), source.is_dir())
    except OSError as error:
        raise XorgrokError(
            f"cannot make the link {link} ({error.strerror}). On Windows, turn on Developer Mode; "
            "or use the site's download, as book/install.md describes, which needs no links"
        ) from None


def lay_out(root: Path, folder: Path) -> None:
    """Bring ``folder`` up to date. Files that a reader has saved there are left alone."""
    book = root / "book"
    folder.mkdir(exist_ok=True)
    for link in folder.iterdir():
        if link.is_symlink() and not link.exists():
            link.unlink()
    # A page may have gained or lost a directive, and writing through its link would replace it.
    for page in book.glob("*.md"):
        (folder / page.name).unlink(missing_ok=True)
    rendered = list(filter(needs_sphinx, book.glob("*.md")))
    of_manual = {root / Path(page).parts[0] for page in manual(root)}
    for source in {*book.glob("[!.]*.*"), book / "_static", *of_manual} - {*rendered}:
        if not (link := folder / source.name).exists():
            _link(link, source)
    with tempfile.TemporaryDirectory() as stage:
        render(root, dict.fromkeys(chapters(root), book), Path(stage))
        for page in rendered:
            write_atomically(folder / page.name, as_rendered(Path(stage, "_build/html"), page))


if __name__ == "__main__":
    try:
        lay_out(ROOT, ROOT / "lab")
    except (XorgrokError, OSError) as error:
        sys.exit(f"error: {error}")
