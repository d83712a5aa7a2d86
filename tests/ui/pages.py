"""Opening a page of the app without a browser."""

from streamlit.testing.v1 import AppTest


def script(module, function):
    import importlib

    getattr(importlib.import_module(module), function)()


def visit(name, **link):
    page = AppTest.from_function(script, args=(f"pacviz.ui.{name}.page", f"show_{name}"), default_timeout=120)
    page.query_params.update(link)
    assert not page.run().exception
    return page
