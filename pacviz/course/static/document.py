"""The parts of a static page: its scripts, its style, its compressed data and its HTML skeleton."""

import base64
import gzip
import html
import json
import posixpath
import tomllib
from typing import Any
from urllib.parse import quote

from pydantic.alias_generators import to_snake

from pacviz.util.locations import APP_ROOT, ASSETS

# The app's server makes this module from Plotly's bundle. The static site loads the bundle as a plain script.
_PLOTLY_MODULE = {"panel/plotly.js": "export default window.Plotly"}


def asset(name: str) -> str:
    """Return the text of a file in `assets`."""
    return (ASSETS / name).read_text(encoding="utf-8")


def script(entry: str, at_once: bool = False) -> str:
    """Return the HTML that runs the JavaScript module `entry` from `assets`, with all its imports embedded.

    Browsers do not let a page that is opened from a disk load modules from files. So each module is embedded
    as a `data:` URL, and an import map links the module's name to that URL. With `at_once`, the module
    does not wait for the rest of the page to arrive.
    """
    sources = {path.relative_to(ASSETS).as_posix(): path.read_text("utf-8") for path in ASSETS.rglob("*.js")}
    sources |= _PLOTLY_MODULE
    urls, needed = {}, [entry]
    for name in needed:
        source = sources[name]
        # A module at a `data:` URL has no folder, so it must import others by their names in the map.
        for other in sorted(sources):
            if (path := _import_path(name, other)) in source:
                source = source.replace(path, f'"{other}"')
                if other not in needed:
                    needed.append(other)
        urls[name] = f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(source.encode()).decode()}"
    import_map = f'<script type="importmap">{json.dumps({"imports": urls})}</script>'
    return f'{import_map}\n<script type="module"{" async" if at_once else ""}>import "{entry}"</script>\n'


def _import_path(importer: str, imported: str) -> str:
    """Return the quoted relative path by which one module imports another, such as `"./dom.js"`."""
    path = posixpath.relpath(f"/{imported}", posixpath.dirname(f"/{importer}"))
    return f'"{path}"' if path.startswith("../") else f'"./{path}"'


def style() -> str:
    """Return the CSS of a static page, with the colours of the app's light and dark themes."""
    themes = tomllib.loads((APP_ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))["theme"]
    light, dark = (
        " ".join(f"--st-{to_snake(name).replace('_', '-')}: {value};" for name, value in colours.items())
        for colours in (themes["light"], themes["dark"])
    )
    colours = f":root {{ {light} }}\n@media (prefers-color-scheme: dark) {{ :root {{ {dark} }} }}\n"
    return colours + "".join(map(asset, ("app.css", "panel/lab/panel.css", "static/static.css")))


def packed(name: str, text: str) -> str:
    """Return a script that holds the JSON `text` compressed, for `unpack` in assets/static/store.js.

    The data is a script because a page opened from a disk may not fetch files.
    """
    content = base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
    return f'(window.pacviz ??= {{}})[{_script_json(name)}] = "{content}"\n'


def _script_json(value: Any) -> str:
    """Return JSON that is safe inside a `<script>` element, whatever text it holds."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def document(title: str, head: str, body: str, catalogue: Any = None) -> str:
    """Return a whole page. `head` and `body` are HTML, and `catalogue` is JSON for the page's script."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(title)}</title>
<link rel="icon" href="data:image/svg+xml,{quote(asset("icon.svg"))}">
<script type="application/json" id="catalogue">{_script_json(catalogue)}</script>
{head}
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
{body}
</body>
</html>
"""
