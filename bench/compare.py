"""Times pgwright beside its peers over stdio: one database, the same calls, taking turns.

The table bench_orders is created in the database, which should be a scratch one on loopback.
Every reply is checked after its clock has stopped. Needs Linux and psql.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from hashlib import md5
from pathlib import Path

import http_rig
import stdio_rig
from http_rig import Json
from link import delayed
from peers import Contender, Peers, contenders
from report import figure, print_table
from wide_rig import ms_since, psql

ROWS = 200_000
TABLE = f"""
CREATE TABLE IF NOT EXISTS bench_orders AS
SELECT g AS id, g % 5000 AS customer, md5(g::text) AS ref,
       (g % 9973 * 1.37)::numeric(12,2) AS total,
       timestamptz '2024-01-01Z' + g * interval '61 s' AS placed, g % 3 = 0 AS paid,
       (ARRAY['new','sent','returned'])[1 + g % 3] AS status,
       jsonb_build_object('n', g % 7) AS extra
FROM generate_series(1, {ROWS}) g;
CREATE UNIQUE INDEX IF NOT EXISTS bench_orders_id ON bench_orders (id);
ANALYZE bench_orders;
"""
LOOKUP = "SELECT * FROM bench_orders WHERE id = {}"
PAGE = "SELECT * FROM bench_orders WHERE id > {} ORDER BY id LIMIT 1000"


def lookup(key: int) -> Json:
    return {"sql": LOOKUP.format(key)}


def drive(
    client: stdio_rig.Client,
    tool: str,
    arguments: Callable[[int], Json],
    calls: int,
    in_flight: int = 1,
    last_row: int = 0,
) -> tuple[float, float]:
    """Microseconds a call (the median, or the mean when calls overlap), and of the server's CPU."""
    keys = {client.last_id + 1 + n: random.randrange(1, ROWS - 1000) for n in range(calls)}
    client.last_id += calls
    requests = [
        stdio_rig.encode(
            {
                "id": id,
                "method": "tools/call",
                "params": {"name": tool, "arguments": arguments(key)},
            }
        )
        for id, key in keys.items()
    ]
    server, lines, gaps = http_rig.Server(client.process, port=0), [], []
    cpu, before = server.cpu_seconds(), time.perf_counter()
    client.write(b"".join(requests[: in_flight - 1]))
    for index in range(in_flight - 1, calls + in_flight - 1):
        if index < calls:
            client.write(requests[index])
        lines.append(client.line())
        now = time.perf_counter()
        gaps.append(now - before)
        before = now
    cpu = server.cpu_seconds() - cpu
    for reply in map(json.loads, lines):
        wanted = md5(str(keys[reply["id"]] + last_row).encode()).hexdigest()
        if wanted not in stdio_rig.text(reply):
            raise SystemExit(f"a wrong reply: {stdio_rig.text(reply)[:300]}")
    average = statistics.median(gaps) if in_flight == 1 else statistics.mean(gaps)
    return average * 1e6, cpu / calls * 1e6


def one_round(who: Contender) -> dict[str, float]:
    started, tool, found = time.perf_counter(), who.sql_tool, {}
    with stdio_rig.serving(who.command, who.environment) as client:
        drive(client, tool, lookup, 1)
        found["Start to the first row, ms"] = ms_since(started)
        drive(client, tool, lookup, 300, in_flight=8)
        found["One row, µs"], found["Its CPU, µs"] = drive(client, tool, lookup, 400)
        found["8 in flight, µs a call"], _ = drive(client, tool, lookup, 800, in_flight=8)
        if who.has_declared_tool:
            drive(client, "order_by_id", lambda key: {"id": key}, 200)
            found["Declared tool, µs"], _ = drive(client, "order_by_id", lambda k: {"id": k}, 400)
        found["1,000 rows, µs"], _ = drive(
            client, tool, lambda key: {"sql": PAGE.format(key)}, 20, last_row=1000
        )
        found["1,000 rows, KB"] = len(client.call(tool, {"sql": PAGE.format(0)})) / 1e3
        found["Peak memory, MB"] = http_rig.Server(client.process, port=0).memory_mb("VmHWM")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("url", help="postgresql://USER@HOST:PORT/DATABASE")
    parser.add_argument("pgwright", type=Path, help="a release build")
    parser.add_argument("peers", type=Path, help="what install-peers made")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    psql(options.url, "-c", "SET client_min_messages = warning", "-c", TABLE)

    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch, delayed(options.url) as link:

        def field(url: str) -> dict[str, Contender]:
            peers = Peers(options.peers.resolve())
            return contenders(url, options.pgwright.resolve(), peers, LOOKUP, Path(scratch))

        for _ in range(options.rounds):
            for name, who in field(options.url).items():
                for what, value in one_round(who).items():
                    samples[what][name].append(value)
        for name, who in field(link.url).items():
            with stdio_rig.serving(who.command, who.environment) as client:
                drive(client, who.sql_tool, lookup, 3)
                with link.counting() as trips:
                    drive(client, who.sql_tool, lookup, 10)
                samples["Round trips for one row"][name].append(trips.count / 10)

    names, rows = list(samples["One row, µs"]), []
    for what, taken in samples.items():
        median = {name: statistics.median(values) for name, values in taken.items()}
        own = median.pop("pgwright")
        cells = [figure(median[name]) if name in median else "" for name in names[1:]]
        rows.append([what, figure(own), *cells, f"{min(median.values()) / own:.1f}"])
    print_table("Medians; lower is better", ["Figure", *names, "Lead"], rows)


if __name__ == "__main__":
    main()
