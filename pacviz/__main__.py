"""The entry point. Ctrl-C ends a command quietly, even while its libraries are still being imported."""

import gc
import os
import sys


def main() -> None:
    """Run the `pacviz` command."""
    # Arrow's allocator would reserve address space by the gigabyte, which counts against `ulimit -v`.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
    # Importing torch and SciPy makes a million objects and little garbage, so look for garbage less often.
    if sys.argv[1:2] in (["train"], ["resume"], ["certify"], ["verify"], ["sample"]):
        gc.set_threshold(100_000)
    try:
        from pacviz import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Python would search all those objects once more as it exits.


if __name__ == "__main__":
    main()
