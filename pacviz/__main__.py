"""The entry point. Ctrl-C ends a command quietly, even while its libraries are still being imported."""

import os
import sys


def main() -> None:
    """Run the `pacviz` command."""
    # Arrow's allocator would reserve address space by the gigabyte, which counts against `ulimit -v`.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
    try:
        from pacviz import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
