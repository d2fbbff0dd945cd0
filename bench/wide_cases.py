"""The calls that the wide benchmark times: at least one for each tool, on the tables of wide.sql."""

from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from http_rig import Json
from wide_rig import VECTOR

RAISED_LIMITS = ("--byte-limit", "16000000", "--cell-limit", "2000000")


@dataclass(frozen=True)
class Case:
    tool: str
    arguments: Json
    # Text that the reply must hold, in either format and at any size.
    expected: str
    note: str = ""
    flags: tuple[str, ...] = ()
    # A tool that undoes this one. It takes no arguments, and is timed with it in a session.
    undo: str | None = None

    @property
    def name(self) -> str:
        tools = " + ".join(f"`{tool}`" for tool in (self.tool, self.undo) if tool)
        return f"{tools}, {self.note}" if self.note else tools


T1 = {"table": "t1"}
WIDE = {"table": "wide"}
EVENTS = {"table": "events"}
PASSAGES = {"table": "passages", "text_column": "body"}
BY_INDEX = {"vector_column": "embedding", "metric": "cosine"}
LOOKUP = "SELECT * FROM events WHERE id = 4242"
UPDATE = {"sql": "UPDATE notes SET body = body WHERE id = 1"}

# The tools that read the catalogs, each of which should answer within a second.
CATALOG = [
    Case("describe_table", WIDE, "c3", "wide"),
    Case("describe_table", T1, "parent_id"),
    Case("describe_tables", {"tables": ["t1", "t2", "t3", "events"]}, "amount"),
    Case("describe_view", {"view": "v1"}, "FROM t1"),
    Case("get_database_activity", {}, "state"),
    Case("get_function_definition", {"function": "f1"}, "count(*)"),
    Case("get_index_usage", {}, "_pkey"),
    Case("get_slow_queries", {}, "calls"),
    Case("get_table_bloat_info", {}, "dead"),
    Case("get_table_ddl", WIDE, "c3 integer", "wide"),
    Case("get_table_stats", EVENTS, "row_count"),
    Case("get_vacuum_info", {}, "vacuum"),
    Case("health_report", {}, "parent_id"),
    Case("join_path", {"tables": ["t4", "t3"]}, "JOIN t1"),
    Case("list_active_connections", {}, "state"),
    Case("list_columns", WIDE, "c3", "wide"),
    Case("list_constraints", T1, "t1_pkey"),
    Case("list_foreign_keys", T1, "parent_id"),
    Case("list_functions", {}, "f1"),
    Case("list_indexes", {"table": "passages"}, "hnsw"),
    Case("list_large_tables", {}, "events"),
    Case("list_materialized_views", {}, "totals"),
    Case("list_referenced_tables", T1, "t2"),
    Case("list_schemas", {}, "public"),
    Case("list_searchable_columns", {}, "passages"),
    Case("list_table_privileges", T1, "SELECT"),
    Case("list_tables", {}, "events"),
    Case("list_triggers", T1, "unchanged"),
    Case("list_vector_tables", {}, "passages"),
    Case("list_views", {}, "v1"),
    Case("schema_map", {}, "t1"),
    Case("schema_map", {"question": "The amount of each event"}, "events", "a question"),
    Case("schema_map", {"focus": ["t2"]}, "t4", "focused"),
    Case("search_schema", {"pattern": "parent"}, "parent_id"),
    Case("table_stats", EVENTS, "bytes"),
]

DATA = [
    Case("advise_indexes", {"sql": "SELECT * FROM events WHERE amount = 7"}, "amount"),
    Case(
        "chart_query",
        {"sql": "SELECT id, amount FROM events WHERE id < 500", "kind": "line"}
        | {"x": "id", "y": "amount"},
        "amount",
    ),
    Case("execute", UPDATE, "rows_affected"),
    Case("execute_query", {"query": LOOKUP}, "4242"),
    Case("execute_transaction", {"statements": [UPDATE, UPDATE]}, "rows_affected"),
    Case("explain_query", {"sql": LOOKUP}, "events_pkey"),
    Case("export_query", {"sql": "SELECT * FROM wide", "format": "csv"}, ".csv"),
    Case("find_value", {"text": "word7"}, "passages"),
    Case("fulltext_search", PASSAGES | {"query": "word7"}, "word7"),
    Case("hybrid_search", PASSAGES | BY_INDEX | {"query": "word7"}, "word7"),
    Case("list_connections", {}, "default"),
    Case("plan_change", {"sql": "ALTER TABLE events ALTER amount TYPE text"}, "rewrite"),
    Case("profile_table", EVENTS, "amount"),
    Case("query", {"sql": LOOKUP}, "4242"),
    Case("reconnect", {}, "default"),
    Case(
        "resolve_mentions",
        {"table": "passages", "text_column": "title", "mentions": ["c4ca4238a0b"]},
        "c4ca4238a0b9",
    ),
    Case("run_query", {"sql": LOOKUP}, "4242"),
    Case("run_query", {"sql": "SELECT * FROM events"}, "amount", "all events, cut"),
    Case("run_query", {"sql": "SELECT * FROM wide"}, "c3", "wide, cut"),
    Case("run_query", {"sql": "SELECT * FROM wide"}, "1003", "wide, whole", RAISED_LIMITS),
    Case("run_query", {"sql": "SELECT body FROM cells"}, "c4ca4238", "text cells, cut"),
    Case("run_query", {"sql": "SELECT document FROM cells"}, "c4ca4238", "JSON cells, cut"),
    Case(
        "run_query",
        {"sql": "SELECT body FROM cells"},
        "d3d94468",
        "text cells, whole",
        RAISED_LIMITS,
    ),
    Case(
        "run_query",
        {"sql": "SELECT document FROM cells"},
        "d3d94468",
        "JSON cells, whole",
        RAISED_LIMITS,
    ),
    Case("sample_rows", EVENTS, "amount"),
    Case("validate_sql", {"sql": LOOKUP}, "valid"),
    Case(
        "vector_execute",
        {"operation": "update", "table": "notes", "embedding_column": "embedding"}
        | {"id": 1, "text": "word7"},
        "rows_affected",
    ),
    Case(
        "vector_search",
        {"table": "passages", "query_vector": VECTOR} | BY_INDEX,
        "word",
    ),
]


def every_case(url: str) -> list[Case]:
    """With the cases whose arguments depend on the database's address and role."""
    parts = urlsplit(url)
    user = unquote(parts.username or "")
    login = {
        "host": parts.hostname,
        "port": parts.port or 5432,
        "user": user,
        "password": unquote(parts.password or "unused"),
        "database": parts.path[1:],
    }
    return [
        *CATALOG,
        Case("list_users", {}, user),
        Case("list_user_permissions", {"username": user}, "SELECT"),
        *DATA,
        Case("connect_db", login, "connection", undo="disconnect"),
    ]
