"""The published servers that pgwright is compared with, as `install-peers` lays them out."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass(frozen=True)
class Peers:
    folder: Path

    @property
    def toolbox(self) -> list[str]:
        program = next(self.folder.glob("toolbox/**/toolbox_server/bin/toolbox"))
        return [str(program), "--stdio", "--disable-version-check"]

    @property
    def dbhub(self) -> list[str]:
        return [*self.node("@bytebase/dbhub"), "--transport", "stdio"]

    @property
    def reference(self) -> list[str]:
        return self.node("@modelcontextprotocol/server-postgres")

    @property
    def mcp_pro(self) -> list[str]:
        return [str(self.folder / "pro/bin/postgres-mcp")]

    def node(self, package: str) -> list[str]:
        script = self.folder / "node_modules" / package / "dist/index.js"
        return [str(self.folder / "node/bin/node"), str(script)]


@dataclass(frozen=True)
class Contender:
    """A server with a tool for free SQL and, where it can declare one, the tool `order_by_id`."""

    command: list[str]
    sql_tool: str
    has_declared_tool: bool
    environment: dict[str, str] = field(default_factory=dict)


def contenders(
    url: str, pgwright: Path, peers: Peers, lookup: str, scratch: Path
) -> dict[str, Contender]:
    """`lookup` is the declared tool's SQL, with `{}` for its parameter."""

    def saved(name: str, text: str) -> str:
        (scratch / name).write_text(text)
        return str(scratch / name)

    parts = urlsplit(url)
    tool = {"name": "order_by_id", "description": "One order, by its id."}
    spec = tool | {"params": {"id": "integer"}, "sql": lookup.format("{{ id }}")}
    parameters = [{"name": "id", "type": "integer", "description": "id"}]
    declared = tool | {"source": "db", "statement": lookup.format("$1")}
    source = {
        "kind": "source",
        "name": "db",
        "type": "postgres",
        "host": parts.hostname,
        "port": str(parts.port or 5432),
        "database": parts.path[1:],
        "user": unquote(parts.username or ""),
        "password": unquote(parts.password or "unused"),
        "queryParams": {"sslmode": "disable"},
    }
    free = {"name": "execute_sql", "source": "db", "description": "Runs SQL."}
    toolbox = [
        source,
        free | {"kind": "tool", "type": "postgres-execute-sql"},
        {**declared, "kind": "tool", "type": "postgres-sql", "parameters": parameters},
    ]
    dbhub = [
        f'[[sources]]\nid = "db"\ndsn = {json.dumps(url)}',
        '[[tools]]\nname = "execute_sql"\nsource = "db"\nreadonly = true\n[[tools]]',
        *(f"{key} = {json.dumps(value)}" for key, value in declared.items()),
        'parameters = [{name = "id", type = "integer", description = "id"}]',
    ]
    own = ["--tools", saved("spec.yaml", json.dumps(spec)), "--byte-limit", "1048576"]
    toolbox_config = saved("toolbox.yaml", "\n---\n".join(map(json.dumps, toolbox)))
    dbhub_config = saved("dbhub.toml", "\n".join(dbhub))
    restricted = [*peers.mcp_pro, "--access-mode=restricted"]
    return {
        "pgwright": Contender([str(pgwright), "serve", url, *own], "run_query", True),
        "Toolbox": Contender([*peers.toolbox, "--config", toolbox_config], "execute_sql", True),
        "DBHub": Contender([*peers.dbhub, "--config", dbhub_config], "execute_sql", True),
        "Reference": Contender([*peers.reference, url], "query", False),
        "MCP Pro": Contender(restricted, "execute_sql", False, {"DATABASE_URI": url}),
    }
