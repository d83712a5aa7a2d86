"""A comparison's whole report as one HTML file, which opens with no server and no network."""

import json
from collections.abc import Iterator
from html import escape

from pacviz.distances.comparing.findings import Findings
from pacviz.util.locations import ASSETS
from pacviz.util.tables import Table
from pacviz.util.text import Json, printable
from pacviz.views.comparison import MOST_PLOTTED_COLUMNS, ComparisonReport
from pacviz.views.paper import on_paper

HOLDS_REAL_ROWS = "The report shows some of the real rows."
_STYLE = """
body { font: 15px/1.5 Helvetica, Arial, sans-serif; color: #1B2130; }
body { max-width: 900px; margin: 2rem auto; padding: 0 1rem; }
.pv-table, .figure { overflow-x: auto; margin: 1rem 0; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 12px; }
"""


def report_html(findings: Findings) -> str:
    """Return the page. It holds the figures, the tables, the assumptions and the JSON."""
    from plotly.offline import get_plotlyjs

    style = _STYLE + (ASSETS / "table.css").read_text("utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Distance from the data</title>\n<style>{style}</style>",
            f"<script>{get_plotlyjs()}</script>\n</head>\n<body>",
            *_body(findings),
            "</body>\n</html>\n",
        ]
    )


def _body(findings: Findings) -> Iterator[str]:
    report = ComparisonReport(findings)
    yield _tag("h1", "Distance from the data")
    yield _table(report.table, report.caption)
    yield from (_tag("p", line) for line in report.conclusions)
    yield _figure(report.whole_figure)
    for name, diagnosis in report.diagnoses.items():
        if diagnosis.intervals or diagnosis.example_tables:
            yield _tag("h2", f"Where {name} may be wrong")
        if diagnosis.intervals:
            yield _table(diagnosis.columns_table, diagnosis.columns_caption)
            yield _figure(diagnosis.columns_figure(MOST_PLOTTED_COLUMNS)[0])
        if tables := diagnosis.example_tables:
            yield from (_table(table, caption) for caption, table in tables.items())
            yield _tag("p", diagnosis.examples_caption)
    yield _tag("h2", "Notes")
    yield from (_tag("p", line) for line in report.remarks)
    yield _tag("h2", "Assumptions")
    yield f"<ul>{''.join(_tag('li', f'{one.state}: {one.text}') for one in report.assumptions)}</ul>"
    yield _tag("h2", "Record")
    yield _table(report.inputs_table, report.made_by)
    record = escape(json.dumps(findings.to_dict(), indent=1, ensure_ascii=False))
    yield f"<details><summary>The result as JSON</summary><pre>{record}</pre></details>"


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(printable(text))}</{name}>"


def _table(table: Table, caption: str) -> str:
    return f'<div class="pv-table">{table.html(caption)}</div>'


def _figure(figure: Json) -> str:
    content = json.dumps(on_paper(figure) | {"config": {"displayModeBar": False}}).replace("<", "\\u003c")
    script = f"<script>Plotly.newPlot(document.currentScript.previousElementSibling, {content})</script>"
    return f'<div class="figure"></div>{script}'
