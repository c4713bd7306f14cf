"""The commands that keep the known claims."""

from pathlib import Path

from rumorwatch.settings.declaring import argument, command, family, flag
from rumorwatch.settings.formats import EncodingSettings
from rumorwatch.settings.values import identifier
from rumorwatch.settings.worker import CasesSettings

FILE_HELP = "fact-checks: ClaimReview, or JSON lines or a table with id and claim"
_COMMANDS = "worker.known_claims.commands:"

family("claims", "keep the fact-checked claims that every root is held against")


@command("claims import", "add or update known claims from a file", _COMMANDS + "import_claims")
class ImportClaimsSettings(EncodingSettings, CasesSettings):
    file: Path = argument("FILE", Path, FILE_HELP)


@command("claims list", "print the known claims", _COMMANDS + "list_claims")
class ListClaimsSettings(CasesSettings):
    json: bool = flag("print JSON lines, which `claims import` reads")


@command("claims remove", "forget known claims", _COMMANDS + "remove_claims")
class RemoveClaimsSettings(CasesSettings):
    ids: list[str] = argument("ID", identifier, "as `claims list` shows it", nargs="+")


@command("claims search", "print the known claims that are most like a text", _COMMANDS + "search_claims")
class SearchClaimsSettings(CasesSettings):
    text: str = argument("TEXT", str, "a post, or a few words")
    json: bool = flag("print JSON lines")
