"""Measures an export's time beside psql's \\copy, and its peak memory.

usage: python3 bench/export.py target/release/pgwright URL [ROWS [RUNS]]

It makes the table `export_bench` in that database, unless one of that size is there. Linux only.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from report import figure, print_table

FILL = """DROP TABLE IF EXISTS export_bench;
CREATE UNLOGGED TABLE export_bench AS
SELECT n::bigint AS id, n % 1000 AS customer_id, (n % 100000 / 100.0)::numeric(10,2) AS amount,
       timestamptz '2024-01-01' + n * interval '1 second' AS placed_at, n % 3 = 0 AS is_paid,
       CASE WHEN n % 10 > 0 THEN md5(n::text) END AS note
FROM generate_series(1, :rows) n;
VACUUM (FREEZE) export_bench;"""
QUERY = "SELECT * FROM export_bench"


def fill(url: str, rows: int) -> None:
    count = ["psql", url, "-XAtc", "SELECT count(*) FROM export_bench"]
    if subprocess.run(count, capture_output=True, text=True, check=False).stdout != f"{rows}\n":
        command = ["psql", url, "-Xq", "-v", "ON_ERROR_STOP=1", "-v", f"rows={rows}"]
        subprocess.run(command, input=FILL, text=True, check=True)


def measure(command: list[str], file: Path) -> tuple[float, float, float]:
    """Seconds, peak MB of memory, and MB written."""
    started = time.perf_counter()
    environment = {**os.environ, "XDG_STATE_HOME": str(file.parent)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status != 0:
        sys.exit(f"{command[0]} failed")
    size = file.stat().st_size
    file.unlink()
    return seconds, usage.ru_maxrss * 1024 / 1e6, size / 1e6


def main() -> None:
    """Prints medians, with the cases interleaved so that noise reaches all alike."""
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    binary, url = sys.argv[1:3]
    rows, runs = map(int, [*sys.argv[3:], *["10000000", "3"][len(sys.argv) - 3 :]])
    fill(url, rows)
    with tempfile.TemporaryDirectory() as scratch:
        copied = Path(scratch) / "psql.csv"
        copy = f"\\copy ({QUERY}) TO '{copied}' CSV HEADER"
        cases = {"psql `\\copy`": (["psql", url, "-Xc", copy], copied)}
        for extension in ("csv", "jsonl", "parquet"):
            file = Path(scratch) / f"rows.{extension}"
            cases[extension] = ([binary, "export", "--url", url, QUERY, "-o", str(file)], file)
        rounds = [{name: measure(*case) for name, case in cases.items()} for _ in range(runs)]
    seconds = {name: statistics.median(run[name][0] for run in rounds) for name in cases}
    lines = []
    for name, own in seconds.items():
        peak = max(run[name][1] for run in rounds)
        figures = [own, own / next(iter(seconds.values())), peak, rounds[0][name][2]]
        lines.append([name, *map(figure, figures)])
    print_table(f"{rows:,} rows", ["", "Seconds", "Times psql's", "Peak MB", "File MB"], lines)


if __name__ == "__main__":
    main()
