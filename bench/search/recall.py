"""Recall under HNSW on 45,000 clustered vectors, when a filter keeps about a third of them."""

import json
import random
from statistics import mean, median

import harness

ROWS, DIMENSIONS, CLUSTERS, QUERIES = 45_000, 48, 30, 50
# How far a row lies from its cluster's centre, against the distance between centres.
SPREADS = {"apart": 0.3, "overlapping": 1.2}
FILTERS = {
    "other_clusters": "cluster % 3 = 0",
    "other_clusters_and_strays": "cluster % 3 = 0 OR id % 29 = 0",
    "any_cluster": "id % 7 < 2",
}


def near(generator: random.Random, centre: list[float], spread: float) -> list[float]:
    return [round(generator.gauss(value, spread), 4) for value in centre]


def load(
    connection: harness.Connection, table: str, centres: list[list[float]], spread: float
) -> None:
    generator = random.Random(7)
    with connection.transaction():
        connection.execute(
            f"CREATE TABLE {table} (id int PRIMARY KEY, cluster int, v vector({DIMENSIONS}))"
        )
        with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for key in range(ROWS):
                cluster = generator.randrange(CLUSTERS)
                copy.write_row(
                    (key, cluster, json.dumps(near(generator, centres[cluster], spread)))
                )
        connection.execute(
            f"""SET LOCAL maintenance_work_mem = '500MB';
            CREATE INDEX ON {table} USING hnsw (v vector_l2_ops); ANALYZE {table}"""
        )
        for name, condition in FILTERS.items():
            connection.execute(
                f"CREATE VIEW {table}_{name} AS SELECT * FROM {table} WHERE {condition}"
            )


def main() -> None:
    options = harness.parser(__doc__).parse_args()
    url, connection = harness.connect(options.url)
    generator = random.Random(6)
    centres = [near(generator, [0.0] * DIMENSIONS, 1) for _ in range(CLUSTERS)]
    rejected = [centre for cluster, centre in enumerate(centres) if cluster % 3]
    with harness.serve(options.binary, url) as call:
        for table, spread in SPREADS.items():
            if harness.lacks(connection, table):
                load(connection, table, centres, spread)
            queries = [near(generator, generator.choice(rejected), spread) for _ in range(QUERIES)]
            for name, condition in FILTERS.items():
                view = f"{table}_{name}"
                exact = f"SELECT id FROM {view} ORDER BY (v <-> %s::vector) + 0 LIMIT 10"
                best = [set(harness.column(connection, exact, json.dumps(v))) for v in queries]
                # So few rows are all compared, unless it is a view that leaves the others out.
                for how, rows in [
                    ("where", {"table": table, "where": condition}),
                    ("view", {"table": view}),
                ]:
                    search = rows | {"vector_column": "v", "columns": ["id"]}
                    times: list[float] = []
                    recalls, scans = [], []
                    for vector, wanted in zip(queries, best):
                        with harness.timed(times):
                            found = call("vector_search", search | {"query_vector": vector})
                        recalls.append(len(wanted & set(harness.ids(found))) / 10)
                        scans.append(found["search"]["scan"])
                    print(
                        f"{table}, {name}, {how}: recall {mean(recalls):.3f}, least {min(recalls)}, "
                        f"{scans.count('index')} of {QUERIES} by index, {median(times):.1f} ms",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
