"""The entry point. Ctrl-C ends a command quietly, even while its libraries are still being imported."""

import sys


def main() -> None:
    try:
        from pacviz import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
