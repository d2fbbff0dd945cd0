"""Counts the calls and bytes that ten everyday questions take, in pgwright and in three peers.

The calls are scripted, not an agent's. Each question starts from knowing nothing of the schema,
and no call is wasted or wrong. Bytes are those of the calls' arguments and the replies' text.
Every answer is checked.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import stdio_rig
from http_rig import Json
from peers import Peers
from report import print_table

Call = tuple[str, Json]
# The calls that show the columns of a question's tables to someone who does not know their names.
Route = Callable[["Question"], list[Call]]

# Any server that runs SQL can do without schema tools, if the agent thinks of this query.
CATALOG_QUERY = (
    "SELECT table_name, string_agg(column_name || ' ' || udt_name, ', ') AS columns "
    "FROM information_schema.columns WHERE table_schema = 'public' GROUP BY 1"
)


@dataclass(frozen=True)
class Question:
    text: str
    # The tables whose columns must have been seen before `sql` can be written.
    tables: list[str]
    # None if seeing the tables is the answer.
    sql: str | None
    answer: list[str]
    # By server, a tool that is made for the question and takes the place of `sql`.
    tools: dict[str, Call] = field(default_factory=dict)


QUESTIONS = [
    Question("What do we record about a customer?", ["customers"], None, ["email", "joined_on"]),
    Question(
        "How many orders are in each status?",
        ["orders"],
        "SELECT status, count(*) FROM orders GROUP BY 1",
        ["delivered", "218", "cancelled"],
    ),
    Question(
        "Which customers live in Germany?",
        ["customers"],
        "SELECT name, email, city FROM customers WHERE country = 'Germany'",
        ["jonas@", "elif@", "lukas@", "hanna@"],
    ),
    Question(
        "Which five products sold the most units?",
        ["products", "order_items", "orders"],
        "SELECT p.name, sum(i.quantity) AS units FROM order_items i "
        "JOIN products p ON p.id = i.product_id JOIN orders o ON o.id = i.order_id "
        "WHERE o.status <> 'cancelled' GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
        ["Flat Pedals", "63", "Rim Brake Blocks"],
    ),
    Question(
        "What was the revenue of each category?",
        ["categories", "products", "order_items", "orders"],
        "SELECT c.name, sum(i.quantity * i.unit_price) AS revenue FROM order_items i "
        "JOIN products p ON p.id = i.product_id JOIN categories c ON c.id = p.category_id "
        "JOIN orders o ON o.id = i.order_id WHERE o.status <> 'cancelled' GROUP BY 1",
        ["Bicycles", "31663", "Wheels", "5669.4"],
    ),
    Question(
        "Show the latest 50 orders, with who placed them.",
        ["orders", "customers"],
        "SELECT o.id, c.name, o.status, o.placed_at FROM orders o "
        "JOIN customers c ON c.id = o.customer_id ORDER BY o.placed_at DESC LIMIT 50",
        ["240", "191"],
    ),
    Question(
        "What does the commuter helmet cost?",
        ["products"],
        "SELECT name, price FROM products WHERE name ILIKE '%helmet%'",
        ["Commuter Helmet", "79"],
    ),
    Question(
        "Which help article covers squealing brakes?",
        ["articles"],
        "SELECT title FROM articles "
        "WHERE to_tsvector('english', body) @@ plainto_tsquery('english', 'squealing brakes')",
        ["Why disc brakes squeal"],
    ),
    Question(
        "How is the view customer_totals computed?",
        [],
        "SELECT definition FROM pg_views WHERE viewname = 'customer_totals'",
        ["unit_price", "cancelled"],
        {
            "pgwright": ("describe_view", {"view": "customer_totals"}),
            "MCP Toolbox": ("list_views", {"view_name": "customer_totals"}),
        },
    ),
    Question(
        "Which foreign keys have no index?",
        [],
        "SELECT conname FROM pg_constraint c WHERE contype = 'f' AND NOT EXISTS (SELECT 1 "
        "FROM pg_index i WHERE i.indrelid = c.conrelid AND i.indkey[0] = c.conkey[1])",
        ["order_items_product_id_fkey", "articles_product_id_fkey", "products_category_id_fkey"],
        {"pgwright": ("health_report", {})},
    ),
]


@dataclass(frozen=True)
class Server:
    name: str
    command: list[str]
    environment: dict[str, str]
    sql_tool: str
    routes: dict[str, Route]


@dataclass(frozen=True, order=True)
class Cost:
    calls: int
    size: int

    def __str__(self) -> str:
        return f"{self.calls} / {self.size:,}"


def servers(url: str, pgwright: Path, peers: Peers) -> list[Server]:
    """Each as it is installed, with its default tools for PostgreSQL."""
    parts = urlsplit(url)
    login = {
        "POSTGRES_HOST": parts.hostname or "",
        "POSTGRES_PORT": str(parts.port or 5432),
        "POSTGRES_DATABASE": parts.path[1:],
        "POSTGRES_USER": unquote(parts.username or ""),
        "POSTGRES_PASSWORD": unquote(parts.password or "unused"),
    }
    tables, public = {"object_type": "table"}, {"schema_name": "public"}
    return [
        Server(
            "pgwright",
            [str(pgwright), "serve", url],
            {},
            "run_query",
            {
                "every table at once": lambda _: [("schema_map", {})],
                "by the question": lambda asked: [("schema_map", {"question": asked.text})],
            },
        ),
        Server(
            "MCP Toolbox",
            [*peers.toolbox, "--prebuilt", "postgres"],
            login,
            "execute_sql",
            {
                "every table at once": lambda _: [("list_tables", {})],
                "names, then the tables needed": lambda asked: [
                    ("list_tables", {"output_format": "simple"}),
                    ("list_tables", {"table_names": ",".join(asked.tables)}),
                ],
            },
        ),
        Server(
            "DBHub",
            [*peers.dbhub, "--dsn", url],
            {},
            "execute_sql",
            {
                "every column's name at once": lambda _: [
                    ("search_objects", {"object_type": "column"})
                ],
                "names, then the tables needed": lambda asked: [
                    ("search_objects", tables),
                    *(
                        (
                            "search_objects",
                            {"object_type": "column", "schema": "public", "table": n},
                        )
                        for n in asked.tables
                    ),
                ],
            },
        ),
        Server(
            "Postgres MCP Pro",
            [*peers.mcp_pro],
            {"DATABASE_URI": url},
            "execute_sql",
            {
                "names, then the tables needed": lambda asked: [
                    ("list_objects", public),
                    *(
                        ("get_object_details", public | {"object_name": name})
                        for name in asked.tables
                    ),
                ]
            },
        ),
    ]


def size(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


def ask(client: stdio_rig.Client, server: Server, route: Route, question: Question) -> Cost:
    calls = route(question) if question.tables else []
    if question.sql:
        calls.append(question.tools.get(server.name, (server.sql_tool, {"sql": question.sql})))
    replies = [client.call(*call) for call in calls]
    unseen = [table for table in question.tables if table not in replies[0]]
    if missing := unseen + [part for part in question.answer if part not in replies[-1]]:
        raise SystemExit(f"{server.name}, {question.text!r}: no {missing} in {replies}")
    sent = sum(size(arguments) for _, arguments in calls)
    return Cost(len(calls), sent + sum(len(reply.encode()) for reply in replies))


def total(costs: list[Cost]) -> Cost:
    return Cost(sum(cost.calls for cost in costs), sum(cost.size for cost in costs))


@dataclass(frozen=True)
class Measured:
    tool_list: str
    # For each route through the server's schema tools, the cost of each question.
    by_route: dict[str, list[Cost]]
    by_catalog_query: list[Cost]

    @property
    def shortest(self) -> list[Cost]:
        return [min(costs) for costs in zip(*self.by_route.values(), strict=True)]


def measure(server: Server) -> Measured:
    with stdio_rig.serving(server.command, server.environment) as client:

        def ask_all(route: Route) -> list[Cost]:
            return [ask(client, server, route, question) for question in QUESTIONS]

        tools = client.tools()
        return Measured(
            f"{len(tools)} / {size(tools):,}",
            {name: ask_all(route) for name, route in server.routes.items()},
            ask_all(lambda _: [(server.sql_tool, {"sql": CATALOG_QUERY})]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="a database loaded from the demo's sample.sql")
    parser.add_argument("pgwright", type=Path)
    parser.add_argument(
        "peers", type=Path, help="a folder that holds toolbox/, node/, node_modules/ and pro/"
    )
    options = parser.parse_args()
    contenders = servers(options.url, options.pgwright.resolve(), Peers(options.peers.resolve()))
    found = {server.name: measure(server) for server in contenders}
    each = found.values()
    print_table(
        "Calls / bytes, by the fewest calls through each server's schema tools",
        ["Question", *found],
        [
            *([q.text, *(str(m.shortest[n]) for m in each)] for n, q in enumerate(QUESTIONS)),
            ["All ten", *(str(total(m.shortest)) for m in each)],
            ["All ten, by a catalog query", *(str(total(m.by_catalog_query)) for m in each)],
            ["`tools/list`: tools / bytes", *(m.tool_list for m in each)],
        ],
    )
    print_table(
        "All ten, by each route",
        ["Server", "Route", "Calls / bytes"],
        [
            [name, route, str(total(costs))]
            for name, measured in found.items()
            for route, costs in measured.by_route.items()
        ],
    )


if __name__ == "__main__":
    main()
