"""A thin client for any MCP server that speaks on standard input and output."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from http_rig import WITH_SESSIONS, Json


@dataclass
class Client:
    process: subprocess.Popen[bytes]
    last_id: int = 0

    def write(self, lines: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(lines)
        self.process.stdin.flush()

    def send(self, message: Json) -> None:
        self.write(encode(message))

    def start(self, method: str, params: Json) -> int:
        """Sends a request without waiting for its reply, and gives its id."""
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        return self.last_id

    def line(self) -> bytes:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            raise SystemExit(f"the server stopped: {self.process.args!r}")
        return line

    def receive(self) -> Json:
        message: Json = json.loads(self.line())
        return message

    def request(self, method: str, params: Json) -> Json:
        wanted = self.start(method, params)
        while (message := self.receive()).get("id") != wanted:
            pass
        return message

    def call(self, tool: str, arguments: Json) -> str:
        return text(self.request("tools/call", {"name": tool, "arguments": arguments}))

    def tools(self) -> list[Json]:
        return list(self.request("tools/list", {})["result"]["tools"])


def encode(message: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n"


def text(reply: Json) -> str:
    """What a call gives the model to read. An error ends the benchmark."""
    if "result" not in reply or reply["result"].get("isError"):
        raise SystemExit(f"a call failed: {json.dumps(reply)[:800]}")
    return "\n".join(part.get("text", "") for part in reply["result"]["content"])


@contextmanager
def serving(command: list[str], environment: dict[str, str]) -> Iterator[Client]:
    """Runs a server in a home of its own, and performs the handshake."""
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            command,
            bufsize=1 << 16,
            cwd=home,
            env={"HOME": home} | environment,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
        ) as process,
    ):
        try:
            client = Client(process)
            about = {"name": "bench", "version": "1"}
            hello = {"protocolVersion": WITH_SESSIONS, "capabilities": {}, "clientInfo": about}
            client.request("initialize", hello)
            client.send({"method": "notifications/initialized"})
            yield client
        finally:
            process.kill()
