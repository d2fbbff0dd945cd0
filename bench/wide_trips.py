"""Counts each tool's round trips to a database that is far away."""

import time
from dataclasses import replace

from link import ROUND_TRIP_S, delayed
from report import figure, print_table
from wide_cases import LOOKUP, every_case
from wide_rig import Target, ms_since


def report(near: Target, only: list[str]) -> None:
    """A case's first call finds the session open and nothing remembered. Its second is warm."""
    rows = []
    with delayed(near.url) as link:
        target = replace(near, url=link.url)
        with link.counting() as opening, target.stdio() as client:
            client.call("run_query", {"sql": LOOKUP})
        for case in every_case(link.url):
            if case.undo or only and case.tool not in only:
                continue
            with target.stdio(*case.flags) as client:
                client.call("run_query", {"sql": "SELECT 1"})
                with link.counting() as first:
                    client.call(case.tool, case.arguments)
                started = time.perf_counter()
                with link.counting() as again:
                    client.call(case.tool, case.arguments)
                rows.append((again.count, first.count, case.name, ms_since(started)))
    print_table(
        f"Round trips, {ROUND_TRIP_S * 1_000:.0f} ms each",
        ["Case", "First call", "Again", "Again, ms"],
        [
            ["A new session's first query, after TCP's handshake", str(opening.count), "", ""],
            *([name, str(a), str(b), figure(ms)] for b, a, name, ms in sorted(rows, reverse=True)),
        ],
    )
