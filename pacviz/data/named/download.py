"""Downloading a published file, with a check of its checksum and a progress bar."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

# A progress bar: it takes a title, and its context gives a function to call with (bytes done, total bytes).
Bar = Callable[[str], AbstractContextManager[Callable[[int, int], object]]]
_TIMEOUT_SECONDS = 15


class DownloadError(Exception):
    """A failed download. The message gives the cause in a few words."""


@contextmanager
def _in_terminal(title: str) -> Iterator[Callable[[int, int], object]]:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

    from pacviz.util.progress import progress

    if (console := Console(stderr=True)).is_jupyter:
        with progress(100) as show:
            yield lambda done, total: show(title, total and 100 * done // total)
        return
    columns = TextColumn(title), BarColumn(), DownloadColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


_bar: ContextVar[Bar] = ContextVar("bar", default=_in_terminal)


@contextmanager
def downloads_shown(bar: Bar) -> Iterator[None]:
    """Show the downloads that start within the block with `bar`, in place of the terminal's bar."""
    token = _bar.set(bar)
    try:
        yield
    finally:
        _bar.reset(token)


@dataclass
class _Counter:
    """An adapter that passes the progress of a download to the function `show`.

    The download library, pooch, expects a tqdm progress bar, so this class has the tqdm methods that pooch
    calls.
    """

    show: Callable[[int, int], object]
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        self.show(min(self.done, self.total or self.done), self.total)

    def reset(self) -> None:
        self.done = 0

    close = reset


def download(url: str, md5: str, path: Path, title: str) -> None:
    """Download `url` to `path`. The file appears only once it is whole and has the right checksum."""
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with _bar.get()(title) as show:
            fetch = pooch.HTTPDownloader(_Counter(show), chunk_size=2**18, timeout=_TIMEOUT_SECONDS)
            pooch.retrieve(url, f"md5:{md5}", path.name, path.parent, downloader=fetch)
    except requests.HTTPError as error:
        assert error.response is not None
        raise DownloadError(f"the server answered {error.response.status_code}") from None
    except requests.exceptions.ChunkedEncodingError:
        raise DownloadError("the connection was cut") from None
    except requests.RequestException:
        raise DownloadError("no connection") from None
    except ValueError:
        raise DownloadError("its checksum is wrong") from None
    except OSError as error:
        raise DownloadError(f"it cannot be written: {error.strerror or error}") from None
