"""`rumorwatch console`: checks that it is safe to serve, and serves."""

import getpass
import logging
import secrets
import signal
import socket
import sys
from contextlib import ExitStack, closing
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI

from rumorwatch.core.errors import UserError
from rumorwatch.settings.console import ConsoleSettings
from rumorwatch.settings.folders import state_folder
from rumorwatch.worker.console.api.app import create_app
from rumorwatch.worker.console.api.context import Context
from rumorwatch.worker.console.api.login import Login
from rumorwatch.worker.console.demo.services import DEMO_REVIEWER, DemoServices
from rumorwatch.worker.console.desk import accounts
from rumorwatch.worker.console.desk.database import Database
from rumorwatch.worker.console.live import LiveServices
from rumorwatch.worker.console.models import Models


def serve_console(settings: ConsoleSettings) -> None:
    # Uvicorn raises the signal again once it has stopped, and the files must still be closed after that.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    logging.basicConfig(format="rumorwatch: %(message)s")
    logging.getLogger("kafka").setLevel(logging.CRITICAL)  # the follower says each problem once
    with ExitStack() as stack:
        if settings.add_account is not None or settings.remove_account is not None:
            return _change_account(settings, _open_database(settings, stack))
        app, listener = build_console(settings, stack)
        host, port = listener.getsockname()[:2]
        print(f"The console is at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
        server_of(app).run([listener])


def server_of(app: FastAPI) -> uvicorn.Server:
    # Without proxy_headers, no header can change which address a request seems to come from.
    settings = uvicorn.Config(
        app, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=3
    )
    return uvicorn.Server(settings)


def build_console(settings: ConsoleSettings, stack: ExitStack) -> tuple[FastAPI, socket.socket]:
    """The app, and the socket to serve it on. All that it opens closes with `stack`."""
    database = _open_database(settings, stack)
    if settings.first_account:
        _add_first_account(settings.first_account, settings.console_password, database)
    listener = stack.enter_context(_bound_socket(settings.host, settings.port))
    login = _login_for(settings, database, ip_address(listener.getsockname()[0]).is_loopback)
    models = Models(settings)
    services = DemoServices(database, models) if settings.demo else LiveServices(database, settings)
    stack.callback(services.close)
    listener.listen()
    context = Context(database, login, services, models)
    return create_app(context, settings.allowed_hosts or ()), listener


def _open_database(settings: ConsoleSettings, stack: ExitStack) -> Database:
    if settings.demo and settings.database:
        raise UserError("--demo would mix made-up cases into --database; leave out one of them")
    if settings.demo:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="rumorwatch-demo-")))
    else:
        folder = state_folder()
    return stack.enter_context(
        closing(Database(settings.database or folder / f"{settings.namespace}.sqlite"))
    )


def _bound_socket(host: str, port: int) -> socket.socket:
    """It takes no connection until it is told to listen."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host or "0.0.0.0", port, type=socket.SOCK_STREAM
        )[0]
        with ExitStack() as on_failure:
            listener = on_failure.enter_context(socket.socket(family, kind, protocol))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            on_failure.pop_all()
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot serve on {host}:{port} ({error}); give another --port or --host") from None
    return listener


def _login_for(settings: ConsoleSettings, database: Database, is_loopback: bool) -> Login:
    with database.reading() as connection:
        has_login = bool(settings.proxy_header) or accounts.has_accounts(connection)
    if not has_login and (settings.allowed_hosts or not is_loopback):
        opening = "--allowed-hosts" if is_loopback else f"--host {settings.host}"
        raise UserError(
            f"{opening} opens the console to other machines, so it needs a login; add an account with "
            "--add-account NAME or --first-account NAME, or give the --proxy-header of a trusted proxy"
        )
    local_name = None if has_login else DEMO_REVIEWER if settings.demo else _local_name()
    # Browsers share cookies between ports, and two namespaces' consoles may share a host.
    cookie = f"rumorwatch-{'demo' if settings.demo else settings.namespace}"
    return Login(database, cookie, local_name, settings.proxy_header, settings.trusted_proxies)


def _local_name() -> str:
    try:
        return accounts.checked_name(getpass.getuser())
    except (KeyError, OSError, UserError):  # a container's user may have no name
        return "reviewer"


def _add_first_account(name: str, given_password: str | None, database: Database) -> None:
    with database.writing() as connection:
        if accounts.has_accounts(connection):
            return
        accounts.set_account(connection, name, password := given_password or secrets.token_urlsafe(12))
    shown = "the given password" if given_password else f"the password {password}"
    print(f"Added the account {name} with {shown}", flush=True)


def _change_account(settings: ConsoleSettings, database: Database) -> None:
    if settings.demo:
        raise UserError("--demo keeps no accounts from one run to the next; give it --first-account NAME")
    if settings.remove_account is not None:
        with database.writing() as connection:
            accounts.remove_account(connection, settings.remove_account)
        return print(f"Removed {settings.remove_account} from {database.path}.")
    name = accounts.checked_name(settings.add_account or "")
    password = settings.console_password or _ask_for_password(name)
    with database.writing() as connection:
        accounts.set_account(connection, name, password)
    print(f"{name} can now sign in to the console of {database.path}.")


def _ask_for_password(name: str) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass(f"Password for {name}: ")
    if getpass.getpass("Once more: ") != password:
        raise UserError("the two passwords differ; run it again")
    return password
