"""Times every tool through stdio, HTTP and `pgwright call`, beside the SQL that it runs.

The large database has 5,000 tables, ten million rows, 300 columns, 1 MB cells and 100,000 vectors.
The small one has a thousandth of that, and a third has a tenth, to show growth. All three are
kept on the server as pgwright_wide_*. Exits with 1 if a catalog tool takes a second.

Needs Linux, psql, and a superuser on a scratch PostgreSQL 18 with pgvector, started with
shared_preload_libraries=pg_stat_statements and pg_stat_statements.track_planning=on.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import wide_jobs
import wide_trips
from report import figure, print_table
from wide_cases import CATALOG, Case, every_case
from wide_rig import Target, database, embeddings_endpoint, psql
from wide_tools import StdioTimes, through_command, through_http, through_stdio

SMALL_DIVISOR = 1_000
CATALOG_GOAL_MS = 1_000


@dataclass(frozen=True)
class Measured:
    """One case. Each list has markdown first, then json."""

    case: Case
    stdio: list[StdioTimes]
    http_ms: list[float]
    command_ms: list[float]

    @property
    def slowest_ms(self) -> float:
        return max(*(times.wall_ms for times in self.stdio), *self.http_ms, *self.command_ms)


def cases(target: Target, only: list[str]) -> list[Case]:
    found = every_case(target.url)
    with target.stdio() as client:
        listed = {tool["name"] for tool in client.tools()}
    if missing := listed - {tool for case in found for tool in (case.tool, case.undo)}:
        raise SystemExit(f"add a case to wide_cases.py for {', '.join(sorted(missing))}")
    if unknown := set(only) - listed:
        raise SystemExit(f"there is no tool named {', '.join(sorted(unknown))}")
    return [case for case in found if not only or case.tool in only or case.undo in only]


def measure(target: Target, case: Case) -> Measured:
    stdio = through_stdio(target, case)
    return Measured(case, stdio, through_http(target, case), through_command(target, case))


def report_overhead(title: str, measured: list[Measured]) -> None:
    def row(one: Measured) -> list[str]:
        columns = [
            [times.overhead_ms for times in one.stdio],
            [times.cpu_ms for times in one.stdio],
            [times.sql_ms for times in one.stdio],
            [times.wall_ms for times in one.stdio],
            one.http_ms,
            one.command_ms,
        ]
        return [one.case.name, *(" / ".join(map(figure, pair)) for pair in columns)]

    ranked = sorted(measured, key=lambda one: -sum(times.overhead_ms for times in one.stdio))
    print_table(
        f"{title}: ms a call, as markdown / json",
        ["Case", "Overhead", "Own CPU", "SQL", "stdio", "HTTP", "`call`"],
        [row(one) for one in ranked],
    )


def report_growth(tenth: list[list[StdioTimes]], large: list[Measured]) -> None:
    def growth(before: list[StdioTimes], after: list[StdioTimes]) -> float:
        return sum(times.wall_ms for times in after) / sum(times.wall_ms for times in before)

    rows = [
        [
            after.case.name,
            f"{growth(before, after.stdio):.1f}",
            f"{before[-1].peak_mb:.0f}",
            f"{after.stdio[-1].peak_mb:.0f}",
        ]
        for before, after in zip(tenth, large, strict=True)
    ]
    print_table(
        "Growth at ten times the size, over stdio",
        ["Case", "Time grows by", "Peak MB at a tenth", "Peak MB"],
        sorted(rows, key=lambda row: -float(row[1])),
    )


def catalog_is_quick(measured: list[Measured]) -> bool:
    catalog = [one for one in measured if one.case in CATALOG]
    ranked = sorted(catalog, key=lambda one: -one.slowest_ms)
    print_table(
        "The slowest catalog tools, by their worst transport and format",
        ["Case", "ms"],
        [[one.case.name, figure(one.slowest_ms)] for one in ranked[:5]],
    )
    return all(one.slowest_ms < CATALOG_GOAL_MS for one in catalog)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("url", help="postgresql://USER@HOST:PORT/DATABASE")
    parser.add_argument("pgwright", type=Path, help="a release build")
    parser.add_argument(
        "--scale", type=int, choices=(1, 10), default=1, help="divide the large database by this"
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="TOOL", help="time only these")
    options = parser.parse_args()
    planning = "SELECT current_setting('pg_stat_statements.track_planning', true)"
    if psql(options.url, "-c", planning) != "on":
        parser.error("the server needs pg_stat_statements preloaded, with track_planning on")

    with embeddings_endpoint() as endpoint:
        small, tenth, large = (
            Target(str(options.pgwright.resolve()), database(options.url, divisor), endpoint)
            for divisor in (SMALL_DIVISOR, options.scale * 10, options.scale)
        )
        report_overhead("Small", [measure(small, case) for case in cases(small, options.only)])
        wide_trips.report(small, options.only)
        measured = [measure(large, case) for case in cases(large, options.only)]
        report_overhead("Large", measured)
        report_growth([through_stdio(tenth, case) for case in cases(tenth, options.only)], measured)
        is_quick = catalog_is_quick(measured)
        if not options.only:
            wide_jobs.report_commands(large)
            wide_jobs.report_aggregate(large)
            wide_jobs.report_interference(large)
    return int(not is_quick)


if __name__ == "__main__":
    sys.exit(main())
