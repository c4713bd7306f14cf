"""How a settings class declares its options, and the command that takes them."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import MISSING, dataclass, field, fields
from inspect import get_annotations
from typing import Any, NamedTuple, TypeVar, dataclass_transform

Parse = Callable[[str], Any]


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Settings:
    """Each subclass is a frozen dataclass. A command's class inherits the options that it shares."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True, repr=False)(cls)

    def __repr__(self) -> str:
        shown = (
            f"{name}=***" if each.secret and getattr(self, name) else f"{name}={getattr(self, name)!r}"
            for name, each in declared_in(type(self)).items()
        )
        return f"{type(self).__name__}({', '.join(shown)})"


class Declared(NamedTuple):
    """A field, as the command line knows it."""

    argparse: Mapping[str, Any]  # for `add_argument`
    parse: Parse | None = None  # a flag has none
    positional: bool = False
    name: str | None = None
    variable: bool = False
    secret: bool = False
    group: str | None = None
    exclusive: str | None = None
    repeatable: bool = False


def declared_in(settings: type[Any]) -> dict[str, Declared]:
    """The class's own fields, then those of its bases from left to right."""
    declared = {each.name: each.metadata["declared"] for each in fields(settings)}
    return {name: declared[name] for base in settings.__mro__ for name in get_annotations(base)}


def option(
    metavar: str,
    parse: Parse,
    help: str,
    default: Any = None,
    *,
    variable: bool = True,
    secret: bool = False,
    required: bool = False,
    repeatable: bool = False,
    name: str | None = None,
    group: str | None = None,
    exclusive: str | None = None,
    **argparse: Any,
) -> Any:
    """`--field-name VALUE`, which falls back on `RUMORWATCH_FIELD_NAME` unless `variable` is false.

    A `default` given as text is parsed as a user's would be, and shown in the help. A `secret` is masked
    when the settings are printed. `group` is a heading in the help. Options with the same `exclusive`
    cannot be given together, and if they are `required`, one of them must be. A `repeatable` option that is
    given more than once is a tuple of its values.
    """
    is_text = isinstance(default, str)
    help += f" (default: {default})" if is_text else ""
    argparse |= {"metavar": metavar, "help": help, "default": default, "required": required}
    declared = Declared(argparse, parse, False, name, variable, secret, group, exclusive, repeatable)
    if required and not exclusive:
        return _field(declared, MISSING)
    return _field(declared, parse(default) if is_text else default)


def flag(help: str, *, variable: bool = False, group: str | None = None, exclusive: str | None = None) -> Any:
    """`--field-name`, false unless given. Its variable, if it has one, takes true or false."""
    argparse = {"action": "store_true", "help": help}
    return _field(Declared(argparse, variable=variable, group=group, exclusive=exclusive), False)


def argument(metavar: str, parse: Parse, help: str | None = None, nargs: str | None = None) -> Any:
    """A positional argument."""
    declared = Declared({"metavar": metavar, "help": help, "nargs": nargs}, parse, positional=True)
    return _field(declared, None if nargs == "?" else [] if nargs == "*" else MISSING)


def _field(declared: Declared, default: Any) -> Any:
    if isinstance(default, list | dict):
        return field(default_factory=lambda: copy(default), metadata={"declared": declared})
    return field(default=default, metadata={"declared": declared})


class Command(NamedTuple):
    name: str
    summary: str
    handler: str
    epilog: str | None
    settings: type[Settings]


COMMANDS: dict[str, Command] = {}
FAMILIES: dict[str, str] = {}

_Class = TypeVar("_Class", bound=type[Settings])


def command(name: str, summary: str, handler: str, epilog: str | None = None) -> Callable[[_Class], _Class]:
    """Makes the class a command. `handler` is `module:function` under rumorwatch, imported when it runs."""

    def register(settings: _Class) -> _Class:
        COMMANDS[name] = Command(name, summary, handler, epilog, settings)
        return settings

    return register


def family(name: str, summary: str) -> None:
    """Declares the first word of commands that have two."""
    FAMILIES[name] = summary
