"""What a static page is made of: its scripts, its style, its packed numbers and its frame of HTML."""

import base64
import gzip
import html
import json
import re
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pacviz.util.locations import APP_ROOT, ASSETS

_PLOTLY = "panel/plotly.js"  # No file: the server makes it, and the site loads Plotly as a script.
_IMPORT = re.compile(r'^import (.+?) from "(.+?)"$', re.MULTILINE)
_LATER_IMPORT = re.compile(r'\bimport\("(.+?)"\)')
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def script(entry: str) -> str:
    """A module of `assets` with all that it imports, as one script: browsers refuse modules from a disk."""
    modules = {_PLOTLY: "return { default: window.Plotly }"}

    def need(path: Path) -> str:
        if (name := path.resolve().relative_to(ASSETS.resolve()).as_posix()) not in modules:
            modules[name] = ""
            modules[name] = as_function(path)
        return f'need("{name}")'

    def as_function(path: Path) -> str:
        def imported(match: re.Match[str]) -> str:
            names = match[1].replace(" as ", ": ") if "{" in match[1] else f"{{ default: {match[1]} }}"
            return f"const {names} = {need(path.parent / match[2])};"

        source = _IMPORT.sub(imported, path.read_text(encoding="utf-8"))
        source = _LATER_IMPORT.sub(lambda match: f"Promise.resolve({need(path.parent / match[1])})", source)
        source = source.replace("import.meta.url", "location.href")
        return f"{_EXPORT.sub('', source)}return {{ {', '.join(_EXPORT.findall(source))} }}"

    start = need(ASSETS / entry)
    listed = "".join(f'"{name}"() {{\n{body}\n}},\n' for name, body in modules.items())
    loader = "const made = {}, need = (name) => (made[name] ??= modules[name]())"
    return f'"use strict"\n{{\nconst modules = {{\n{listed}}}\n{loader}\n{start}\n}}\n'


def style() -> str:
    """The app's style, in the colours of its two themes."""
    themes = tomllib.loads((APP_ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))["theme"]
    light, dark = (
        " ".join(
            f"--st-{re.sub('(?=[A-Z])', '-', name).lower()}: {value};" for name, value in colours.items()
        )
        for colours in (themes["light"], themes["dark"])
    )
    colours = f":root {{ {light} }}\n@media (prefers-color-scheme: dark) {{ :root {{ {dark} }} }}\n"
    return colours + "".join(map(asset, ("app.css", "panel/lab/panel.css", "static/static.css")))


def packed(name: str, text: str) -> str:
    """A script that hands JSON to `unpack`, in assets/static/store.js. A page on a disk may fetch nothing."""
    content = base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
    return f'(window.pacviz ??= {{}})[{json.dumps(name)}] = "{content}"\n'


def inline(code: str) -> str:
    escaped = re.sub("<(?=/script|!--)", r"\\x3c", code, flags=re.IGNORECASE)
    return f"<script>{escaped}</script>\n"


def document(title: str, head: str, body: str, catalogue: Any = None) -> str:
    """`head` and `body` are HTML. The `catalogue` is for the page's script, and may hold users' text."""
    listed = json.dumps(catalogue, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{html.escape(title)}</title>
<link rel="icon" href="data:image/svg+xml,{quote(asset("icon.svg"))}">
<script type="application/json" id="catalogue">{listed}</script>
{head}
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
{body}
</body>
</html>
"""
