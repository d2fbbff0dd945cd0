"""Writes server/pgwright/hot-code.ld, which has the linker put the code of everyday use together.

It builds pgwright, serves a short session over stdio and one over HTTP under valgrind, and notes
which functions ran. Needs x86-64 Linux and valgrind.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import http_rig
import stdio_rig

CRATE = Path(__file__).resolve().parent.parent / "server/pgwright"
SCRIPT = CRATE / "hot-code.ld"
# One more line in the script is worth leaving out this many bytes of code that did not run.
LINE_BYTES = 2_000
HEADER = """/* Written by bench/hot_code.py. The system maps a program in blocks of 64 KB or more, so code that
   is scattered costs several times its size in memory. A line that matches nothing does no harm. */
"""
SPEC = """name: orders_of
description: The orders of a customer.
params:
  id: { type: integer, doc: The customer. }
  status: { type: string, optional: true }
sql: |
  SELECT * FROM orders WHERE customer_id = {{ id }}
  {% if status %} AND status::text = {{ status }} {% endif %}
"""
TOTALS = """SELECT c.id, count(*), max(o.id)::numeric, now(), jsonb_build_object('a', true), 'x|y'
    FROM customers c JOIN orders o ON o.customer_id = c.id WHERE c.id > 3 GROUP BY 1 ORDER BY 2"""
CALLS: list[tuple[str, http_rig.Json]] = [
    ("schema_map", {}),
    ("list_tables", {}),
    ("describe_table", {"table": "orders"}),
    ("sample_rows", {"table": "orders"}),
    ("run_query", {"sql": TOTALS}),
    ("run_query", {"sql": TOTALS, "response_format": "json"}),
    ("run_query", {"sql": "SELECT * FROM orders, customers LIMIT 2000"}),
    ("run_query", {"sql": "SELECT * FROM orders WHERE id = $1", "params": [1]}),
    ("orders_of", {"id": 1}),
]


@dataclass(frozen=True)
class Section:
    """One function, as the linker sees it."""

    file: str
    name: str
    address: int
    size: int

    def is_among(self, addresses: list[int]) -> bool:
        return bisect_left(addresses, self.address) < bisect_left(
            addresses, self.address + self.size
        )


def build(link_map: Path) -> str:
    command = ["cargo", "rustc", "--release", "--package", "pgwright", "--message-format=json"]
    output = subprocess.check_output([*command, "--", f"-Clink-arg=-Wl,-Map={link_map}"], cwd=CRATE)
    built = (json.loads(line).get("executable") for line in output.splitlines())
    return str(next(filter(None, built)))


def sections(link_map: Path) -> Iterator[Section]:
    line = re.compile(r"^ *(\w+) +\w+ +(\w+) +\d+ +(\S+):\((\.text\S*)\)$", re.MULTILINE)
    for address, size, file, name in line.findall(link_map.read_text()):
        archive = re.search(r"/(lib\w+)-\w+\.rlib", file)
        files = f"*/{archive[1]}-*" if archive else "*/pgwright-*.o"
        # The hash of a function changes with every build. `;` ends a name that has none.
        stable = re.sub(r"(?<=17h)\w{16}E.*", "", name + ";")
        yield Section(files, stable, int(address, 16), int(size, 16))


def executed(profile: Path, binary: str) -> list[int]:
    """The addresses of the binary's instructions that ran, in order."""
    own = (part for part in profile.read_text().split("\nob=") if part.startswith(f"{binary}\n"))
    return sorted({int(at, 16) for part in own for at in re.findall(r"\n(0x\w+)", part)})


def use(binary: str, url: str, folder: Path) -> list[list[int]]:
    """What runs over stdio, and over HTTP."""
    profile, spec = folder / "profile", folder / "spec.yaml"
    spec.write_text(SPEC)
    valgrind = [shutil.which("valgrind") or "valgrind", "--tool=callgrind", "--dump-instr=yes"]
    valgrind += ["--compress-pos=no", "--compress-strings=no", f"--callgrind-out-file={profile}"]
    command = [*valgrind, binary, "serve", "--tools", str(spec)]
    with stdio_rig.serving(command, {"DATABASE_URL": url}) as client:
        client.tools()
        for tool, arguments in CALLS:
            client.call(tool, arguments)
        # Calls that overlap, and a mistake.
        for sql in [TOTALS] * 12 + ["SELECT nmae FROM customers"]:
            client.start("tools/call", {"name": "run_query", "arguments": {"sql": sql}})
        for _ in range(13):
            client.receive()
        client.process.communicate()
    over_stdio = executed(profile, binary)
    with http_rig.serving([*command, url]) as server, http_rig.connect(server.port) as connection:
        stateless = {"MCP-Protocol-Version": http_rig.STATELESS}
        for headers in [http_rig.initialize(connection, {}), stateless]:
            request = http_rig.encode_call(headers, 1, *CALLS[-1])
            stdio_rig.text(http_rig.decode(http_rig.exchange(connection, request)))
    return [over_stdio, executed(profile, binary)]


def cover(group: list[Section], ran: set[Section]) -> tuple[int, list[str]]:
    """The cheapest starts of names that take in every function that ran, and their cost in bytes."""
    idle = [section.size for section in group if section not in ran]
    if len(idle) == len(group):
        return 0, []
    shared = os.path.commonprefix([section.name for section in group])
    whole = LINE_BYTES + sum(idle), [shared]
    runs = [list(run) for _, run in groupby(group, lambda each: each.name[: len(shared) + 1])]
    if len(runs) == 1:
        return whole
    parts = [cover(run, ran) for run in runs]
    split = sum(cost for cost, _ in parts), [start for _, starts in parts for start in starts]
    return min(whole, split)


def script(left: list[Section], uses: list[list[int]]) -> str:
    lines = []
    for addresses in uses:
        ran = {section for section in left if section.is_among(addresses)}
        chosen = {
            file: tuple(cover(list(group), ran)[1])
            for file, group in groupby(left, lambda section: section.file)
        }
        for file, starts in chosen.items():
            lines += [f"{file}({start}*)\n".replace(";*", "") for start in starts]
        left = [section for section in left if not section.name.startswith(chosen[section.file])]
    return f"{HEADER}SECTIONS {{ .text.hot : {{\n{''.join(lines)}}} }} INSERT BEFORE .text;\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("postgres", type=Path, help="the folder of initdb, pg_ctl and psql")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, http_rig.cluster(arguments.postgres) as database:
        folder = Path(name)
        # valgrind knows a program's addresses only within its section `.text`.
        SCRIPT.write_text(HEADER)
        binary = build(folder / "map")
        database.sql((CRATE / "src/commands/demo/sample.sql").read_text())
        ordered = sorted(sections(folder / "map"), key=lambda section: (section.file, section.name))
        SCRIPT.write_text(script(ordered, use(binary, database.url(), folder)))


if __name__ == "__main__":
    main()
