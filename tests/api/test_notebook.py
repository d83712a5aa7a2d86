"""The notebooks in docs/, in a real kernel."""

import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from pacviz.util.locations import APP_ROOT

PLOTLY = "application/vnd.plotly.v1+json"
# pacviz's runs are tiny, and the table has an eighth of its rows.
SHRINK = """
import airportsdata, pytest, torch, warnings
from tests.tiny import shrink_runs
shrink_runs(pytest.MonkeyPatch())
warnings.filterwarnings("ignore", "n = 40 is too small")
torch.set_num_threads(1)
some = dict(list(airportsdata.load().items())[::8])
airportsdata.load = lambda: some
"""
# The certificates' ends, and what large fresh samples say of the truth. W₁ is at least that of a column.
RESULTS = """
from IPython.display import JSON
from scipy.stats import wasserstein_distance
with torch.no_grad():
    fresh, drawn, decoded = arch(50_000), generator.sample(50_000), vae.decoder(torch.randn(50_000, 2))
    mu, logvar = vae.encode(fresh)
    loss = (vae.decoder(torch.normal(mu, (logvar / 2).exp())) - fresh).norm(dim=1).mean().item()
least_w1 = lambda made: max(map(wasserstein_distance, fresh.T, made.T))
JSON({
    "gan": found.upper.to_dict(),
    "vae": {name: bound.to_dict() for name, bound in bounds.items()},
    "truth": {"gan": least_w1(drawn), "transport": least_w1(decoded), "held-out-measured": loss},
})
"""


def execute(folder, first_cell, name="example", last_cell=""):
    """The notebook's outputs, and the progress bars that it showed meanwhile."""
    notebook, bars = nbformat.read(APP_ROOT / "docs" / f"{name}.ipynb", 4), []
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells = [new_code_cell(first_cell), *notebook.cells, new_code_cell(last_cell)]

    class Client(NotebookClient):
        def process_message(self, message, *others):
            bars.append(message["content"].get("data", {}).get("text/plain", ""))
            return super().process_message(message, *others)

    Client(notebook, timeout=900, resources={"metadata": {"path": folder}}).execute()
    nbformat.write(notebook, folder / "executed.ipynb")
    outputs = [output for cell in notebook.cells[1:] for output in cell.get("outputs", ())]
    assert [output for output in outputs if output.output_type == "stream"] == []
    return [output.data for output in outputs], bars


def test_the_notebook_runs_and_shows_bars_tables_and_figures(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(APP_ROOT))
    shown, bars = execute(tmp_path, SHRINK)
    tables = [data["text/html"] for data in shown if "<table" in data.get("text/html", "")]
    assert len(tables) == 3 and all("certified" in table for table in tables)
    assert all(name in tables[-1] for name in ("mixture", "network", "WGAN")) and "invalid" not in tables[-1]
    assert sum(PLOTLY in data for data in shown) == 4
    assert any(re.search("training .*2/2", bar) for bar in bars)
    assert not any("━" in data.get("text/html", "") for data in shown)


def test_the_notebook_on_own_modules_certifies_a_gan_that_pays_its_kl_and_a_plain_vae(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(APP_ROOT))
    (*shown, last), _ = execute(tmp_path, "import torch; torch.set_num_threads(1)", "own-modules", RESULTS)
    tables = [data["text/html"] for data in shown if "<table" in data.get("text/html", "")]
    assert len(tables) == 5 and all("certified" in table for table in tables)
    assert sum(PLOTLY in data for data in shown) == 1
    gan, vae, truths = (last["application/json"][key] for key in ("gan", "vae", "truth"))
    for name, truth in truths.items():
        bound = (vae | {"gan": gan})[name]
        assert bound["status"] == "certified" and truth < bound["total"] < bound["ceiling"] / 8
    assert gan["terms"]["kl"] > gan["total"] / 50
    assert all(vae[name]["vacuous"] for name in ("vae-4.2", "vae-4.3", "vae-5.1", "vae-5.2"))


@pytest.mark.slow
def test_from_a_wheel_it_runs_at_full_size_and_proves_a_model_nearer(tmp_path, monkeypatch):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", site, APP_ROOT], check=True)
    monkeypatch.setenv("PYTHONPATH", str(site))
    shown, _ = execute(tmp_path, f"import pacviz; assert pacviz.__file__.startswith({str(site)!r})")
    assert any("mixture is proved nearer" in data.get("text/html", "") for data in shown)
