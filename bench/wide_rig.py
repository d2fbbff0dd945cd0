"""What the wide benchmark runs against: its databases, the binary and a mock embeddings endpoint."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import stdio_rig
from http_rig import LOOPBACK

VECTOR = [0.4, -0.1, 0.3, 0.2, -0.4, 0.1, -0.2, 0.3]
EXPORTS = tempfile.TemporaryDirectory()
EVERY_TOOL = ["--toolset", "all", "--allow-writes", "--export-dir", EXPORTS.name]


def psql(url: str, *arguments: str, tracked: bool = False) -> str:
    """Unless it is `tracked`, what this runs stays out of pg_stat_statements."""
    options = {} if tracked else {"PGOPTIONS": "-c pg_stat_statements.track=none"}
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", url, *arguments]
    return subprocess.check_output(command, env=os.environ | options, text=True).strip()


def database(server_url: str, divisor: int) -> str:
    """The URL of the database whose sizes are divided by `divisor`. It is built only once."""
    name, unfinished = f"pgwright_wide_{divisor}", "pgwright_wide_building"

    def url(database_name: str) -> str:
        return urlsplit(server_url)._replace(path=f"/{database_name}").geturl()

    if not psql(server_url, "-c", f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
        print(f"Building {name}", file=sys.stderr)
        psql(server_url, "-c", f"DROP DATABASE IF EXISTS {unfinished}")
        psql(server_url, "-c", f"CREATE DATABASE {unfinished}")
        script = Path(__file__).with_name("wide.sql")
        psql(url(unfinished), "-v", f"divisor={divisor}", "-f", str(script))
        psql(server_url, "-c", f"ALTER DATABASE {unfinished} RENAME TO {name}")
    return url(name)


@dataclass(frozen=True)
class Usage:
    """What PostgreSQL spent on statements."""

    ms: float
    workers: int


@dataclass(frozen=True)
class Target:
    """The binary, and one database for it."""

    binary: str
    url: str
    embedding_url: str

    @property
    def environment(self) -> dict[str, str]:
        return {
            "DATABASE_URL": self.url,
            "EMBEDDING_URL": self.embedding_url,
            "EMBEDDING_MODEL": "mock",
        }

    def stdio(self, *flags: str) -> AbstractContextManager[stdio_rig.Client]:
        return stdio_rig.serving([self.binary, "serve", *EVERY_TOOL, *flags], self.environment)

    def command(self, *arguments: str) -> tuple[float, str]:
        """A command's milliseconds from exec to exit, and its output."""
        with tempfile.TemporaryDirectory() as home:
            started = time.perf_counter()
            done = subprocess.run(
                [self.binary, *arguments],
                cwd=home,
                env={"HOME": home} | self.environment,
                capture_output=True,
                check=False,
            )
            elapsed = ms_since(started)
        if done.returncode:
            raise SystemExit(f"{arguments} failed: {(done.stdout + done.stderr)[:800]!r}")
        return elapsed, done.stdout.decode()

    def usage(self) -> Usage:
        """Planning and execution in this database since the last reading."""
        here = "(SELECT oid FROM pg_database WHERE datname = current_database())"
        read = f"""SELECT coalesce(sum(total_plan_time + total_exec_time), 0),
                coalesce(sum(parallel_workers_launched), 0)
            FROM pg_stat_statements(false) WHERE dbid = {here} AND toplevel"""
        reset = f"SELECT pg_stat_statements_reset(dbid => {here})"
        ms, workers = psql(self.url, "-c", read, "-c", reset).splitlines()[0].split("|")
        return Usage(float(ms), int(workers))


def ms_since(started: float) -> float:
    return (time.perf_counter() - started) * 1_000


class Embeddings(BaseHTTPRequestHandler):
    """Answers as OpenAI's endpoint does, with one vector for every text."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        count = 1 if isinstance(texts, str) else len(texts)
        body = json.dumps({"data": [{"index": n, "embedding": VECTOR} for n in range(count)]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps requests out of the report."""


@contextmanager
def embeddings_endpoint() -> Iterator[str]:
    with ThreadingHTTPServer((LOOPBACK, 0), Embeddings) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{LOOPBACK}:{server.server_port}/v1/embeddings"
        server.shutdown()
