"""A slider in a real JupyterLab, started as `make lab` starts it."""

import json
import os
import subprocess
import sys
import time

import nbformat
import pytest
from browser import chromium, visit  # noqa: F401

from tools.chapters import ROOT

# ruff: noqa: F811  (fixtures are imported by name)


@pytest.fixture
def lab(tmp_path, stranger):
    cell = nbformat.v4.new_code_cell("import xorgrok as xg\nxg.explore.one_step()")
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel})
    nbformat.write(notebook, tmp_path / "try.ipynb")
    command = [sys.executable, "-m", "tools.kernel", "jupyterlab", "--no-browser", "--ip=127.0.0.1"]
    command += ["--ServerApp.port=0", "--ServerApp.allow_root=True", f"--notebook-dir={tmp_path}"]
    command += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    own = {"JUPYTER_RUNTIME_DIR": str(tmp_path / "run"), "JUPYTER_CONFIG_DIR": str(tmp_path / "c")}
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | stranger | own) as server:
        try:
            for _ in range(1200):
                if list(tmp_path.glob("run/jpserver-*-open.html")) or server.poll() is not None:
                    break
                time.sleep(0.1)
            info = json.loads(next(tmp_path.glob("run/jpserver-*.json")).read_text())
            yield f"{info['url']}lab/tree/try.ipynb?token={info['token']}"
        finally:
            server.terminate()


def test_a_slider_recomputes_the_picture(visit, lab):
    page = visit(lab).page
    page.set_default_timeout(90_000)
    page.get_by_text("Python 3 | Idle").wait_for()
    cell = page.locator(".jp-Notebook .jp-CodeCell")
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    cell.locator("code", has_text="width=1000,").wait_for()
    before = cell.locator("img").get_attribute("src")
    cell.get_by_role("slider").first.press("ArrowLeft")
    cell.locator("code", has_text="width=300,").wait_for()
    assert cell.locator("img").get_attribute("src") != before
    assert cell.locator(".widget-readout").all_inner_texts() == ["300", "1e-15"]
