"""Copy the chapters to a folder with the smoke parameters injected, since nbmake passes none."""

import sys
from pathlib import Path

import nbformat
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from .chapters import chapters, parameters

if __name__ == "__main__":
    folder, smoke = Path(sys.argv[1]), parameters("smoke")
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*.ipynb"):
        stale.unlink()
    for name, path in chapters().items():
        notebook = parameterize_notebook(load_notebook_node(str(path)), smoke[name])
        nbformat.write(notebook, folder / path.name)
