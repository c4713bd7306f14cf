"""Reports to an Ozone service, sent as any Bluesky client sends them: through the reporter's own server."""

import re
from typing import Any

import msgspec

from rumorwatch.worker.commands.display import inert
from rumorwatch.worker.delivery.notices import Notice
from rumorwatch.worker.delivery.sink import Answer, Moot, Refused, Sink, Unavailable

_POST = re.compile(r"at://(?P<repo>did:[\w.:%-]+)/(?P<collection>app\.bsky\.feed\.post)/(?P<rkey>[\w.:~-]+)")
_MISLEADING = "com.atproto.moderation.defs#reasonMisleading"
_MAX_REASON_CHARS = 2000
_LOGIN_WAIT_S = 600  # an account may log in only 300 times a day
_STALE_TOKEN = ("ExpiredToken", "InvalidToken")


class _Reply(msgspec.Struct, rename="camel"):
    """The fields that are used, of all the methods that are called."""

    error: str = ""
    access_jwt: str = ""
    cid: str = ""


class Ozone(Sink):
    for_people = True

    def __init__(self, service_did: str, pds_url: str, account: str, password: str, console_url: str) -> None:
        super().__init__(pds_url.rstrip("/"))
        self._service_did, self._console_url = service_did, console_url
        self._login = {"identifier": account.removeprefix("@"), "password": password}
        self._token = ""

    def takes(self, notice: Notice) -> bool:
        return bool(_POST.fullmatch(notice.root.id))

    def send(self, notice: Notice, record: bytes) -> None:
        report = {
            "reasonType": _MISLEADING,
            "reason": self._reason(notice),
            "subject": {
                "$type": "com.atproto.repo.strongRef",
                "uri": notice.root.id,
                "cid": self._cid(notice),
            },
            "modTool": {
                "name": "rumorwatch",
                "meta": {"alertId": notice.alert_id, "claimId": notice.claim_id},
            },
        }
        answer, reply = self._report(report)
        if answer.status == 401 or reply.error in _STALE_TOKEN:
            self._token = ""
            answer, reply = self._report(report)
            if answer.status == 401 or reply.error in _STALE_TOKEN:
                raise Unavailable(f"it does not accept a new login's token ({reply.error})", _LOGIN_WAIT_S)
        answer.check(reply.error)

    def _reason(self, notice: Notice) -> str:
        """Ozone shows the post itself, so none of its text is copied."""
        lines = [f"rumorwatch. {notice.headline}.", notice.case_url(self._console_url)]
        if check := notice.known_claim:
            lines.append(inert(f"Fact-check: {check.rating or 'unrated'}, {check.url or check.claim}", 1000))
        return "\n".join(lines)[:_MAX_REASON_CHARS]

    def _cid(self, notice: Notice) -> str:
        """A report names the version of the post, which an alert does not have."""
        if not (post := _POST.fullmatch(notice.root.id)):
            raise Moot
        answer, reply = self._call("GET", "com.atproto.repo.getRecord", params=post.groupdict())
        if reply.error == "RecordNotFound":
            raise Moot
        answer.check(reply.error)
        if not reply.cid:
            raise Refused("it gave no CID for the post; check --ozone-pds")
        return reply.cid

    def _report(self, report: dict[str, Any]) -> tuple[Answer, _Reply]:
        self._token = self._token or self._log_in()
        headers = {
            "authorization": f"Bearer {self._token}",
            "atproto-proxy": f"{self._service_did}#atproto_labeler",
        }
        return self._call("POST", "com.atproto.moderation.createReport", json=report, headers=headers)

    def _log_in(self) -> str:
        answer, reply = self._call("POST", "com.atproto.server.createSession", json=self._login)
        if reply.access_jwt and reply.access_jwt.isascii():
            return reply.access_jwt
        cause = f"the login was answered with {answer.status} {reply.error}".strip()
        if answer.status >= 500 or answer.status == 429:
            raise Unavailable(cause, answer.wait_s())
        raise Unavailable(f"{cause}; check --ozone-pds, --ozone-account and its app password", _LOGIN_WAIT_S)

    def _call(self, verb: str, method: str, **options: Any) -> tuple[Answer, _Reply]:
        answer = self._request(verb, f"{self._url}/xrpc/{method}", **options)
        try:
            reply = msgspec.json.decode(answer.body, type=_Reply)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            reply = _Reply()
        reply.error = inert(reply.error, 60)
        return answer, reply
