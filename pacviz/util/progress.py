"""The progress bar of every command and Python call. rich draws it, on a terminal or in a notebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

Report = Callable[[str, int], object]  # Takes what is being done, and how much of the total is done.


@contextmanager
def progress(total: int, *, keep: bool = False) -> Iterator[Report]:
    """Show a bar on stderr while the block runs, and yield the function that moves the bar.

    The bar is erased at the end, and never reaches a pipe or a file. With `keep`, its last state is printed.
    """
    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=not keep,
        redirect_stdout=False,
        disable=not (keep or console.is_terminal),
    )
    task = bar.add_task("starting", total=total)

    def report(doing: str, done: int) -> None:
        bar.update(task, description=doing, completed=done)

    if not console.is_jupyter:
        with bar:
            yield report
        return

    # rich's live display would need ipywidgets here, so IPython redraws the bar instead.
    from IPython.display import DisplayHandle

    def report_and_redraw(doing: str, done: int) -> None:
        report(doing, done)
        output.update(bar)

    output = DisplayHandle()
    output.display(bar)
    try:
        yield report_and_redraw
    finally:
        output.update({"text/html": "", "text/plain": ""}, raw=True)
