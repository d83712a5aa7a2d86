import pytest

from pacviz.explore.pool import ExplorerPool
from pacviz.ui.lab.lab import PAGES, Lab


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    made = ExplorerPool(tmp_path_factory.mktemp("unused"), workers=1)
    yield made
    made.close()


@pytest.fixture
def open_lab(store, pool):
    """Unless it is `alive`, a lab finds no room at any worker."""
    labs = []

    def make(page, alive=False, store=store, **link):
        used = pool if alive else ExplorerPool(store.home, workers=0)
        labs.append(Lab(store, PAGES[page], link, used, lambda: None))
        return labs[-1]

    yield make
    for lab in labs:
        lab.close()
