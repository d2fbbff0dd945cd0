"""What masks add to a lookup by key: masks.py URL BINARY [EARLIER_BINARY]

URL names a scratch database, in which this makes the schema `mask_bench`. The cases take turns, so
that a busy machine slows them alike.
"""

import statistics
import sys
import time
from contextlib import ExitStack

from stdio_rig import Client, serving

ROWS = 20_000
ROUNDS = 100
CALLS_IN_A_ROW = 20
SETUP = [
    "DROP SCHEMA IF EXISTS mask_bench CASCADE",
    "CREATE SCHEMA mask_bench",
    f"""CREATE TABLE mask_bench.orders AS SELECT n AS id, 'paid' AS status, 12.5 AS total
        FROM generate_series(1, {ROWS}) n""",
    f"""CREATE TABLE mask_bench.users AS SELECT n AS id, 'name ' || n AS name,
        n || '@example.com' AS email, md5(n::text) AS password FROM generate_series(1, {ROWS}) n""",
    "ALTER TABLE mask_bench.orders ADD PRIMARY KEY (id)",
    "ALTER TABLE mask_bench.users ADD PRIMARY KEY (id)",
    "CREATE VIEW mask_bench.sales AS TABLE mask_bench.orders",
]
RULES = ["--mask", "users.email=email", "--mask", "users.name=hash", "--deny-table", "audit_log"]
QUERIES = {
    "a plain table": "SELECT * FROM mask_bench.orders",
    "a plain view": "SELECT * FROM mask_bench.sales",
    "beside masks": "SELECT id FROM mask_bench.users",
    "masked": "SELECT * FROM mask_bench.users",
}


def microseconds(client: Client, sql: str) -> float:
    start = time.perf_counter()
    client.call("run_query", {"sql": sql})
    return (time.perf_counter() - start) * 1e6


def main(url: str, binary: str, earlier: str | None = None) -> None:
    with serving([binary, "serve", url, "--allow-ddl", "--approve", "never"], {}) as client:
        for sql in SETUP:
            client.call("execute", {"sql": sql, "max_rows": 2 * ROWS})
    commands = {"earlier": [earlier, "serve", url]} if earlier else {}
    commands |= {"no rules": [binary, "serve", url], "rules": [binary, "serve", url, *RULES]}
    times: dict[tuple[str, str], list[float]] = {}
    with ExitStack() as stack:
        clients = {name: stack.enter_context(serving(line, {})) for name, line in commands.items()}
        for turn in range(ROUNDS):
            keys = range(turn * CALLS_IN_A_ROW + 1, (turn + 1) * CALLS_IN_A_ROW + 1)
            for case, query in QUERIES.items():
                for name, client in clients.items():
                    taken = [microseconds(client, f"{query} WHERE id = {key}") for key in keys]
                    times.setdefault((case, name), []).extend(taken)
    print(f"{'median, µs':16}" + "".join(f"{name:>10}" for name in commands))
    for case in QUERIES:
        medians = (statistics.median(times[case, name]) for name in commands)
        print(f"{case:16}" + "".join(f"{median:10.0f}" for median in medians))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
