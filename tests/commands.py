"""The command line's tree, as Typer builds it."""

import typer

from pacviz import cli

ROOT = typer.main.get_command(cli.app)


def _leaves(words, command):
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, below in getattr(command, "commands", {}).items():
        yield from _leaves([*words, name], below)


COMMANDS = dict(_leaves([], ROOT))  # By their words, such as "train vae".


def flags_of(command):
    return {flag for each in command.params if each.param_type_name == "option" for flag in each.opts}
