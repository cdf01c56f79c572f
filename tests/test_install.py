"""Installing as a stranger would: into a clean environment, outside the checkout."""

import subprocess
import sys
import venv

import pytest
from matplotlib.image import imread

from tools.chapters import ROOT


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "-w", "-o", folder, ROOT], check=True)
    return str(next(folder.glob("*.whl")))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.full)])
def test_the_library_alone_installs_and_draws_figure_1(tmp_path, source):
    venv.create(tmp_path / "env", with_pip=True)

    def run(program, *arguments):
        command = [tmp_path / "env/bin" / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run("pip", "install", "-q", "--no-compile", source(tmp_path))
    installed = run("pip", "freeze").lower()
    assert not [name for name in ("jupyter", "sphinx", "papermill", "dask") if name in installed]
    summary = run("xorgrok", "run", "--runs", "10", "--plot", "figure-1.png")
    assert "n=200, p=40000" in summary
    test_colour = abs(imread(tmp_path / "figure-1.png")[..., :3] * 255 - (0xAA, 0x33, 0x77)) < 1
    assert test_colour.all(axis=-1).sum() > 500
