"""nDCG@10 and the time of each search on a judged collection, such as Cranfield."""

import math
from collections import defaultdict
from pathlib import Path
from statistics import mean

import harness
from harness import Json

TEXT = {"text_column": "body"}
VECTOR = {"embedding_column": "embedding"}
ANY = {"query_mode": "plain", "match_mode": "any"}
SEARCHES: list[tuple[str, Json]] = [
    ("fulltext_search", TEXT | ANY),
    ("fulltext_search", TEXT),
    ("fulltext_search", TEXT | {"ranker": "ts_rank"}),
    ("vector_search", VECTOR),
    ("vector_search", VECTOR | TEXT),
    ("vector_search", VECTOR | TEXT | {"ranker": "ts_rank_cd"}),
    ("hybrid_search", VECTOR | TEXT),
    ("hybrid_search", VECTOR | TEXT | {"expand": True}),
    ("hybrid_search", VECTOR | TEXT | {"ranker": "ts_rank"}),
]


def pairs(path: Path) -> list[tuple[int, str]]:
    lines = (line.partition("\t") for line in path.read_text().splitlines())
    return [(int(key), value) for key, _, value in lines]


def ndcg(found: list[int], relevant: set[int]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    gained = sum(gain for gain, document in zip(gains, found) if document in relevant)
    return gained / sum(gains[: len(relevant)])


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("folder", type=Path, help="holds docs.tsv, queries.tsv and qrels.tsv")
    options = parser.parse_args()
    url, connection = harness.connect(options.url)
    table = "judged_" + "".join(filter(str.isalnum, options.folder.resolve().name.lower()))
    if harness.lacks(connection, table):
        with connection.transaction():
            connection.execute(
                f"""CREATE TABLE {table} (id int PRIMARY KEY, body text, embedding vector(384),
                    words tsvector GENERATED ALWAYS AS (to_tsvector('english', body)) STORED);
                CREATE INDEX ON {table} USING gin (words)"""
            )
            documents = pairs(options.folder / "docs.tsv")
            connection.cursor().executemany(f"INSERT INTO {table} VALUES (%s, %s)", documents)
    harness.embed(options.binary, url, table)

    relevant: dict[int, set[int]] = defaultdict(set)
    for query, document in pairs(options.folder / "qrels.tsv"):
        relevant[query].add(int(document))
    queries = [(key, text) for key, text in pairs(options.folder / "queries.tsv") if relevant[key]]
    with harness.serve(options.binary, url) as call:
        for tool, arguments in SEARCHES:
            search = arguments | {"table": table, "columns": ["id"]}
            scores: list[float] = []
            times: list[float] = []
            for key, text in queries:
                with harness.timed(times):
                    result = call(tool, search | {"query": text})
                scores.append(ndcg(harness.ids(result), relevant[key]))
            print(f"{mean(scores):.3f} {mean(times):5.1f} ms  {tool} {arguments}", flush=True)


if __name__ == "__main__":
    main()
