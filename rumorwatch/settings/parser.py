"""Turns a command line and the environment into one command's settings."""

import os
import pkgutil
import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import rumorwatch.settings
from rumorwatch import __version__
from rumorwatch.settings.declaring import COMMANDS, FAMILIES, Command, Declared, Parse, Settings, declared_in

_LISTED_FIRST = (
    "demo",
    "replay",
    "train",
    "train-reader",
    "evaluate",
    "calibrate",
    "datasets",
    "run",
    "alerts",
    "event",
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = re.sub(r"^(ambiguous option: [^=]+)=.* could match", r"\1 could match", message)
        self.exit(2, f"{self.prog}: {message}; see `{self.prog} --help`\n")


class _Repeat(Action):
    _values: tuple[Any, ...] = ()  # a parser is used once

    def __call__(self, parser: ArgumentParser, given: Namespace, value: Any, name: str | None = None) -> None:
        self._values += (value,)
        setattr(given, self.dest, self._values if self._values[1:] else value)


def parse_command(argv: Sequence[str] | None = None) -> tuple[Command, Settings]:
    """Exits with a message if the command line is wrong."""
    parser = build_parser()
    given, unknown = parser.parse_known_args(argv)
    if unknown:  # argparse would print them all, and a misspelt option may be followed by a password
        parser.error(f"unrecognized argument: {unknown[0].partition('=')[0]}")
    values = vars(given)
    command: Command = values.pop("_command")
    return command, command.settings(**values)


def parse_settings(argv: Sequence[str]) -> Any:
    return parse_command(argv)[1]


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="rumorwatch", description="Spots rumours on microblogs within minutes.")
    parser.add_argument("--version", action="version", version=f"rumorwatch {__version__}")
    menus = {"": _add_menu(parser)}
    for command in _all_commands():
        family, _, name = command.name.rpartition(" ")
        if family not in menus:
            menus[family] = _add_menu(_add_entry(menus[""], family, FAMILIES[family]))
        entry = _add_entry(menus[family], name, command.summary)
        entry.epilog = command.epilog
        entry.set_defaults(_command=command)
        _add_fields(entry, command.settings)
    return parser


def _all_commands() -> list[Command]:
    for subject in pkgutil.iter_modules(rumorwatch.settings.__path__):
        import_module(f"rumorwatch.settings.{subject.name}")
    return [COMMANDS[name] for name in dict.fromkeys([*_LISTED_FIRST, *sorted(COMMANDS)])]


def _add_menu(parser: ArgumentParser) -> Any:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def _add_entry(menu: Any, name: str, summary: str) -> ArgumentParser:
    description = f"{summary[0].upper()}{summary[1:]}."
    entry: ArgumentParser = menu.add_parser(name, help=summary, description=description)
    return entry


def _add_fields(parser: ArgumentParser, settings: type[Settings]) -> None:
    groups: dict[str | None, _ActionsContainer] = {None: parser}
    for field, declared in declared_in(settings).items():
        keywords = dict(declared.argparse)
        if declared.positional:
            parser.add_argument(field, type=declared.parse or str, **keywords)
            continue
        if declared.group not in groups:
            groups[declared.group] = parser.add_argument_group(declared.group)
        if declared.exclusive:
            required = keywords.pop("required", False)
            if declared.exclusive not in groups:
                within = groups[declared.group]
                groups[declared.exclusive] = within.add_mutually_exclusive_group(required=required)
        if declared.repeatable:
            keywords["action"] = _Repeat
        name = declared.name or field.replace("_", "-")
        keywords |= _reading(declared, "RUMORWATCH_" + name.upper().replace("-", "_"))
        groups[declared.exclusive or declared.group].add_argument(f"--{name}", dest=field, **keywords)


def _reading(declared: Declared, variable: str) -> dict[str, Any]:
    """How the option is parsed, and falls back on its variable. The help never shows that one's value."""
    from_environment = os.environ.get(variable) if declared.variable else None
    if declared.parse is None:
        return {"default": (from_environment or "").lower() in ("1", "true", "yes", "on")}
    if not from_environment:
        return {"type": declared.parse}
    parse: Parse = declared.parse

    def parse_naming_source(text: str) -> Any:
        try:
            return parse(text)
        except ArgumentTypeError as error:
            source = f" (set by {variable})" if text is from_environment else ""
            raise ArgumentTypeError(f"{error}{source}") from None

    return {"type": parse_naming_source, "default": from_environment, "required": False}
