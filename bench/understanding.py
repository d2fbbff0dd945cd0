"""Measures how well schema_map finds the tables of a question, and the keys of a schema.

The folder holds schemas as NAME.sql. One with a NAME.jsonl beside it, whose lines have a `question`
and the `tables` that it needs as schema.table, is asked each question. One that declares foreign
keys then has them dropped, and inferred again. Each is loaded into a database of its own, which is
dropped afterwards. `psql` must be on the path, and the EMBEDDING_* variables reach the server.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import stdio_rig
from http_rig import Json
from report import figure, print_table

DATABASE = "pgwright_bench_understanding"
UNLIMITED = ["--byte-limit", "10000000", "--row-limit", "10000"]

DECLARED = """
SELECT coalesce(json_agg(json_build_array(conrelid::regclass, quote_ident(attname),
  confrelid::regclass)), '[]')
FROM pg_constraint JOIN pg_attribute ON (attrelid, ARRAY[attnum]) = (conrelid, conkey)
WHERE contype = 'f' AND conparentid = 0"""
DROP_KEYS = r"""
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname)
FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 \gexec"""
# Tables of twelve columns, each with a declared key and an undeclared one.
MANY_TABLES = r"""
SELECT format('CREATE TABLE %s_%s (id bigint PRIMARY KEY, %s_%s_id bigint, owner_id bigint %s,
  name text, status text, total numeric, created_at timestamptz, updated_at timestamptz,
  remark text, is_active boolean, payload jsonb, measure_%s int)', word, n, word, n + 5,
  CASE WHEN n > 5 THEN 'REFERENCES ' || word || '_' || n - 5 END, n)
FROM generate_series(1, 5000) n,
  LATERAL (SELECT (ARRAY['invoice', 'customer', 'shipment', 'ledger', 'ticket'])[n % 5 + 1]) _(word)
\gexec
VACUUM ANALYZE"""


def psql(url: str, sql: str) -> str:
    command = ["psql", "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", url]
    return subprocess.run(command, input=sql, capture_output=True, text=True, check=True).stdout


@contextmanager
def loaded(server: str, sql: str) -> Iterator[str]:
    """A new database with this schema. A statement that needs a missing extension is skipped."""
    psql(server, f"CREATE DATABASE {DATABASE}")
    try:
        url = urlsplit(server)._replace(path=DATABASE).geturl()
        psql(url, sql)
        yield url
    finally:
        psql(server, f"DROP DATABASE {DATABASE} WITH (FORCE)")


@contextmanager
def client_of(binary: str, url: str) -> Iterator[stdio_rig.Client]:
    kept = ("EMBEDDING_", "HF_", "SSL_")
    environment = {name: value for name, value in os.environ.items() if name.startswith(kept)}
    with stdio_rig.serving([binary, "serve", "--url", url, *UNLIMITED], environment) as client:
        yield client


def mapped(client: stdio_rig.Client, arguments: Json) -> list[Json]:
    """The rows of a map, once a model has read every table."""
    while True:
        reply = json.loads(client.call("schema_map", arguments | {"response_format": "json"}))
        if not any("has yet to read" in notice for notice in reply.get("notices", [])):
            return [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]


def ask(client: stdio_rig.Client, questions: list[Json]) -> list[str]:
    """The share of needed tables found, the share of questions with all, and the median bytes."""
    shares, sizes = [], []
    for question in questions:
        arguments = {"question": question["question"]}
        names = {row["table"].replace('"', "") for row in mapped(client, arguments)}
        found = [table.removeprefix("public.") in names for table in question["tables"]]
        shares.append(statistics.mean(found))
        sizes.append(len(client.call("schema_map", arguments).encode()))
    complete = statistics.mean(share == 1 for share in shares)
    return [f"{statistics.mean(shares):.3f}", f"{complete:.3f}", figure(statistics.median(sizes))]


def infer(client: stdio_rig.Client, url: str, declared: list[list[str]]) -> list[str]:
    """The shares of the declared keys that are found again, and that point at a wrong table."""
    psql(url, DROP_KEYS)
    parents: dict[tuple[str, str], set[str]] = {}
    for row in mapped(client, {}):
        for key in row["references"]:
            parents.setdefault((row["table"], key["columns"][-1]), set()).add(key["table"])
    guesses = [(parents.get((child, column), set()), parent) for child, column, parent in declared]
    right = statistics.mean(parent in guessed for guessed, parent in guesses)
    wrong = statistics.mean(bool(guessed) and parent not in guessed for guessed, parent in guesses)
    return [f"{right:.3f}", f"{wrong:.3f}"]


def time_many_tables(server: str, binary: str) -> list[str]:
    """Milliseconds for a first question, for another, and for one after some other commit."""
    with loaded(server, MANY_TABLES) as url, client_of(binary, url) as client:

        def timed(number: int) -> float:
            started = time.perf_counter()
            client.call("schema_map", {"question": f"Which customers have invoice {number}?"})
            return (time.perf_counter() - started) * 1000

        first = timed(0)
        again = statistics.median(timed(number) for number in range(1, 10))
        busy = []
        for number in range(10, 19):
            psql(url, "SELECT pg_current_xact_id()")
            busy.append(timed(number))
        return [figure(first), figure(again), figure(statistics.median(busy))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="a server on which the role may create a database")
    parser.add_argument("binary", type=os.path.abspath, help="a release build of pgwright")
    parser.add_argument("folder", type=Path, help="the schemas and their questions")
    parser.add_argument("--speed", action="store_true", help="also time 5,000 tables")
    arguments = parser.parse_args()

    tables, keys = [], []
    for schema in sorted(arguments.folder.glob("*.sql")):
        lines = schema.with_suffix(".jsonl")
        with (
            loaded(arguments.url, schema.read_text()) as url,
            client_of(arguments.binary, url) as client,
        ):
            if lines.exists():
                questions = [json.loads(line) for line in lines.read_text().splitlines()]
                tables.append([schema.stem, str(len(questions)), *ask(client, questions)])
            if declared := json.loads(psql(url, DECLARED)):
                keys.append([schema.stem, str(len(declared)), *infer(client, url, declared)])
    columns = ["Schema", "Questions", "Needed tables found", "Questions with all", "Median bytes"]
    print_table("Among the first ten tables", columns, tables)
    print_table("Keys", ["Schema", "Dropped", "Found again", "At a wrong table"], keys)
    if arguments.speed:
        columns = ["First question, ms", "Again", "Again, after a commit"]
        print_table("5,000 tables", columns, [time_many_tables(arguments.url, arguments.binary)])


if __name__ == "__main__":
    main()
