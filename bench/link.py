"""A link to PostgreSQL that delays what it carries, and counts round trips."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from http_rig import LOOPBACK

ROUND_TRIP_S = 0.02


@dataclass
class Trips:
    count: int = 0


@dataclass
class Link:
    url: str
    # The longest chain of requests of which each followed an answer. Sessions that work side by
    # side cost one trip between them, as they cost one delay.
    answered: int = 0

    @contextmanager
    def counting(self) -> Iterator[Trips]:
        trips, before = Trips(), self.answered
        yield trips
        trips.count = self.answered - before

    def carry(self, client: socket.socket, server: socket.socket) -> None:
        asked, quiet_until = 0, 0.0

        def on_request() -> None:
            nonlocal asked, quiet_until
            asked, quiet_until = self.answered + 1, time.monotonic() + ROUND_TRIP_S

        def on_answer() -> None:
            time.sleep(max(0.0, quiet_until - time.monotonic()))
            self.answered = max(self.answered, asked)

        for way in ((client, server, on_request), (server, client, on_answer)):
            threading.Thread(target=pump, args=way, daemon=True).start()


def pump(source: socket.socket, sink: socket.socket, before_each: Callable[[], None]) -> None:
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with suppress(OSError):
        while data := source.recv(1 << 20):
            before_each()
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


@contextmanager
def delayed(url: str) -> Iterator[Link]:
    """The same database, 20 ms away and without TLS."""
    parts = urlsplit(url)
    with socket.create_server((LOOPBACK, 0)) as listener:
        place = f"{parts.netloc.rpartition('@')[0]}@{LOOPBACK}:{listener.getsockname()[1]}"
        link = Link(parts._replace(netloc=place, query="sslmode=disable").geturl())

        def accept() -> None:
            with suppress(OSError):
                while True:
                    client, _ = listener.accept()
                    link.carry(
                        client, socket.create_connection((parts.hostname, parts.port or 5432))
                    )

        threading.Thread(target=accept, daemon=True).start()
        yield link
