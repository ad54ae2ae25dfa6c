"""The WebSocket to a policy's server. Every wait on it has an end, and another thread can end it sooner."""

import socket
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidURI
from websockets.frames import CloseCode
from websockets.protocol import State
from websockets.sync.client import ClientConnection, connect
from websockets.uri import WebSocketURI, parse_uri

from app.models.errors import BadInput
from app.models.policies.plugin.client import PolicyFault
from app.models.policies.plugin.wire import unpack

MAX_REPLY_BYTES = 4_000_000
_FRAME_BYTES = 1 << 18
"""A request goes in frames that fit the cache, and the server reads one while the next is masked."""
_CONNECTING_S = 5.0
_GREETING_S = 20.0
_GOODBYE_S = 0.2


def parse_address(address: str) -> WebSocketURI:
    with suppress(InvalidURI, ValueError):
        uri = parse_uri(address)
        uri.host.encode("idna")
        if urlsplit(address).port and not uri.secure and not uri.user_info:
            return uri
    raise BadInput(f"A policy's address is ws://HOST:PORT, which {address!r} is not.")


def require_server(address: str) -> None:
    """Before a long run, in which a server that is not there would count as a policy that fails every time."""
    with closing(Link(address)) as link:
        try:
            link.greet(_GREETING_S)
        except PolicyFault as fault:
            raise BadInput(f"The policy at {address} cannot be used: {fault}. Start its server first.") from fault


class Link:
    """One connection. After a fault it is closed, or a late reply would pass for the answer to the next request."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._held = ExitStack()
        self._release = weakref.finalize(self, self._held.close)
        self._socket: socket.socket | None = None
        self._connection: ClientConnection | None = None
        self._cut_because: str | None = None

    @property
    def is_open(self) -> bool:
        return self._connection is not None and self._connection.protocol.state is State.OPEN

    def ask(self, request: bytes, patience_s: float) -> bytes:
        """The patience covers connecting and sending too: a server that reads nothing blocks a send for ever."""
        with self._within(patience_s):
            connection = self._connection or self._connect(min(patience_s, _CONNECTING_S))
            with suppress(ConnectionClosed):  # its last words may still wait to be read
                connection.send(request[k : k + _FRAME_BYTES] for k in range(0, len(request), _FRAME_BYTES))
            return _binary(connection.recv())

    def greet(self, patience_s: float) -> None:
        """Connect and read the server's metadata, asking nothing."""
        with self._within(patience_s):
            self._connect(min(patience_s, _CONNECTING_S))

    @contextmanager
    def _within(self, patience_s: float) -> Iterator[None]:
        watchdog = threading.Timer(patience_s, self.cut, [f"it gave no answer within {patience_s:g} s"])
        watchdog.daemon = True
        watchdog.start()
        try:
            yield
        except (OSError, EOFError, ValueError, InvalidHandshake, ConnectionClosed) as error:
            raise PolicyFault(self._cut_because or _cause(error)) from error
        finally:
            watchdog.cancel()
            watchdog.join()

    def cut(self, because: str) -> None:
        """Ends a wait in `ask`, from any thread."""
        self._cut_because = because
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._release()

    def _connect(self, patience_s: float) -> ClientConnection:
        # Given a socket, websockets neither takes a proxy from the environment nor follows a redirect.
        uri = parse_address(self._address)
        try:
            self._socket = self._held.enter_context(socket.create_connection((uri.host, uri.port), patience_s))
        except OSError as error:
            raise PolicyFault(f"no server could be reached there ({error.strerror or error})") from error
        if self._cut_because:
            raise PolicyFault(self._cut_because)
        self._socket.settimeout(None)
        opening = connect(
            self._address,
            sock=self._socket,
            compression=None,
            open_timeout=None,
            ping_interval=None,  # a server that is busy with its network answers no ping
            close_timeout=_GOODBYE_S,
            max_size=MAX_REPLY_BYTES,
        )
        self._connection = self._held.enter_context(opening)
        unpack(_binary(self._connection.recv()))  # its metadata
        return self._connection


def _binary(message: str | bytes) -> bytes:
    """A text is the server's error. Of a traceback, the last line says most."""
    if isinstance(message, str):
        lines = message.strip().splitlines() or ["an empty text"]
        raise PolicyFault(f"it reported an error: {' '.join(lines[-1].split()):.300}")
    return message


def _cause(error: Exception) -> str:
    if isinstance(error, BadInput):
        return f"its metadata cannot be read: {error}"
    if not isinstance(error, ConnectionClosed):
        return f"it does not answer as a WebSocket server ({error!s:.200})"
    if error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG and not error.rcvd_then_sent:
        return f"its reply is larger than {MAX_REPLY_BYTES // 10**6} MB"
    if error.rcvd and error.rcvd.code == CloseCode.MESSAGE_TOO_BIG:
        return "it takes no request this large. Raise its max_size, or send smaller pictures with a mapping file"
    return f"it closed the connection{f' ({error.rcvd.reason})' if error.rcvd and error.rcvd.reason else ''}"
