"""Checks a function's arguments as the command line checks its options."""

from collections.abc import Mapping, Sequence
from datetime import timedelta, tzinfo
from os import PathLike
from typing import Any, TypeVar

from rumorwatch.core.errors import UserError
from rumorwatch.settings.declaring import Parse, Settings, declared_in
from rumorwatch.settings.values import BadValue

File = str | PathLike[str]
Models = File | Sequence[File]

_Settings = TypeVar("_Settings", bound=Settings)


def settings_of(kind: type[_Settings], **given: Any) -> _Settings:
    """None leaves the default. No variable of the environment is read."""
    declared, values = declared_in(kind), {}
    for name, value in given.items():
        try:
            if value is not None:
                values[name] = _parsed(value, declared[name].parse or bool)
        except BadValue as error:
            raise UserError(f"{name}: {error}") from None
    return kind(**values)


def _parsed(value: Any, parse: Parse) -> Any:
    match value:
        case tzinfo():
            return value
        case timedelta():
            return parse(f"{value.total_seconds():f}s")
        case Mapping():  # by field, since a column's name may have a comma
            return {field: name for key, name in value.items() for field in parse(f"{key}=name")}
        case list() | tuple():
            return tuple(_parsed(each, parse) for each in value)
        case PathLike():
            return parse(value.__fspath__())
    return parse(str(value))
