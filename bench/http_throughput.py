"""Calls a second over HTTP, pgwright beside MCP Toolbox: same database, same calls, taking turns.

The client, the server and PostgreSQL share the machine. Every reply is checked after the clock
has stopped. The figures are the medians of the rounds.
"""

import argparse
import json
import os
import random
import selectors
import socket
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from hashlib import md5
from pathlib import Path

import http_rig as rig

ROWS = 100_000
SETUP = f"""
CREATE TABLE orders AS SELECT g AS id, g % 5000 AS customer, md5(g::text) AS ref,
    (g % 9973 * 1.37)::numeric(12,2) AS total,
    timestamptz '2024-01-01Z' + g * interval '61 s' AS placed
FROM generate_series(1, {ROWS}) g;
CREATE UNIQUE INDEX ON orders (id);
CREATE ROLE reader LOGIN PASSWORD '{rig.PASSWORD}';
GRANT SELECT ON orders TO reader
"""
LOOKUP = "SELECT * FROM orders WHERE id = {}"
PAGE = "SELECT * FROM orders WHERE id <= {} ORDER BY id DESC LIMIT 100"
SPEC = {
    "name": "order_by_id",
    "description": "One order.",
    "params": {"id": {"type": "integer"}},
    "sql": LOOKUP.format("{{ id }}"),
}


@dataclass(frozen=True)
class Workload:
    name: str
    clients: int
    calls: int
    # Free SQL with a place for the key, or None for the declared tool.
    sql: str | None = None


WORKLOADS = [
    Workload("declared tool, 1 client", 1, 1_500),
    Workload("declared tool, 32 clients", 32, 4_000),
    Workload("free SQL, 32 clients", 32, 4_000, LOOKUP),
    Workload("100 rows, 32 clients", 32, 1_000, PAGE),
]


def toolbox_config(database: rig.Cluster) -> str:
    source = {"kind": "source", "name": "db", "type": "postgres", "host": rig.LOOPBACK}
    login = {"port": str(database.port), "database": "postgres", "user": "reader"}
    secret = {"password": rig.PASSWORD, "queryParams": {"sslmode": "disable"}}
    tool = {"kind": "tool", "source": "db", "description": "A benchmark."}
    lookup = {
        "statement": LOOKUP.format("$1"),
        "parameters": [{"name": "id", "type": "integer", "description": "The order."}],
    }
    documents = [
        {**source, **login, **secret},
        {**tool, "name": "run_query", "type": "postgres-execute-sql"},
        {**tool, "name": "order_by_id", "type": "postgres-sql", **lookup},
    ]
    return "\n---\n".join(map(json.dumps, documents))


def drive(connections: list[socket.socket], requests: list[bytes]) -> list[bytes]:
    """Keeps one request under way on each connection."""
    waiting = iter(requests)
    responses: list[bytes] = []
    partial = [b""] * len(connections)
    with selectors.DefaultSelector() as selector:
        for index, connection in enumerate(connections):
            selector.register(connection, selectors.EVENT_READ, index)
            connection.sendall(next(waiting))
        while len(responses) < len(requests):
            for key, _ in selector.select():
                index = key.data
                partial[index] += rig.receive(connections[index])
                if rig.is_whole(partial[index]):
                    responses.append(partial[index])
                    partial[index] = b""
                    if request := next(waiting, None):
                        connections[index].sendall(request)
    return responses


def machine_cpu_seconds() -> float:
    """The time that all the cores have spent on anything but waiting."""
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")


def measure(server: rig.Server, workload: Workload) -> tuple[float, float, float]:
    """Calls a second, and the microseconds of CPU for each: the server's, and all else's."""
    with ExitStack() as stack:
        connections = [
            stack.enter_context(rig.connect(server.port)) for _ in range(workload.clients)
        ]
        headers = rig.initialize(connections[0], {})
        requests = [
            rig.encode_call(headers, key, "run_query", {"sql": workload.sql.format(key)})
            if workload.sql
            else rig.encode_call(headers, key, "order_by_id", {"id": key})
            for key in random.sample(range(100, ROWS), workload.calls)
        ]
        whole, cpu, started = machine_cpu_seconds(), server.cpu_seconds(), time.perf_counter()
        responses = drive(connections, requests)
        elapsed, cpu = time.perf_counter() - started, server.cpu_seconds() - cpu
        others = machine_cpu_seconds() - whole - cpu
    for response in responses:
        reply = rig.decode(response)
        if md5(str(reply["id"]).encode()).hexdigest() not in str(reply):
            raise SystemExit(f"wrong reply: {response[:600]!r}")
    return workload.calls / elapsed, cpu / workload.calls * 1e6, others / workload.calls * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("postgres", type=Path, help="the folder of initdb, pg_ctl and psql")
    parser.add_argument("pgwright", help="a release build")
    parser.add_argument("toolbox", help="MCP Toolbox's binary")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="the workloads whose names hold this")
    parser.add_argument("--threads", nargs="*", default=[], help="also try these thread counts")
    arguments = parser.parse_args()

    with ExitStack() as stack:
        database = stack.enter_context(rig.cluster(arguments.postgres))
        database.sql(SETUP)
        database.sql("VACUUM ANALYZE orders")
        files = {"toolbox.yaml": toolbox_config(database), "spec.yaml": json.dumps(SPEC)}
        ours = [arguments.pgwright, "serve", database.url("reader"), "--tools", "spec.yaml"]
        quiet = ["--disable-version-check", "--log-level", "WARN"]
        commands = {
            "toolbox": [arguments.toolbox, "--config", "toolbox.yaml", *quiet],
            "pgwright": ours,
            **{f"--threads {count}": [*ours, "--threads", count] for count in arguments.threads},
        }
        servers = {
            name: stack.enter_context(rig.serving(command, files))
            for name, command in commands.items()
        }
        print(
            "| Workload | Server | Calls a second | Times Toolbox | CPU a call, µs | Others' CPU |"
        )
        print("|---|---|---|---|---|---|")
        for workload in (each for each in WORKLOADS if arguments.only in each.name):
            rounds = defaultdict(list)
            # The first round only warms up.
            for _ in range(arguments.rounds + 1):
                for name, server in servers.items():
                    rounds[name].append(measure(server, workload))
            for name, (_, *kept) in rounds.items():
                rate, cpu, others = (
                    statistics.median(column) for column in zip(*kept, strict=True)
                )
                pairs = zip(kept, rounds["toolbox"][1:], strict=True)
                ratio = statistics.median(own[0] / peer[0] for own, peer in pairs)
                figures = f"{rate:,.0f} | {ratio:.2f} | {cpu:.0f} | {others:.0f}"
                print(f"| {workload.name} | {name} | {figures} |")
        for name, server in servers.items():
            print(f"{name} held at most {server.memory_mb('VmHWM'):.0f} MB")


if __name__ == "__main__":
    main()
