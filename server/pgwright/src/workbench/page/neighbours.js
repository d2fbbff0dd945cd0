// Finds the keys that lead to a table and from it.
//
// `describe_table` has every declared key. Only `schema_map` has the inferred ones, and it names
// just as many tables as fit in a reply.

import { records } from "./api.js";

const NAME = String.raw`"(?:[^"]|"")*"|[^\s".,()]+`;
const KEY_END = new RegExp(String.raw`^(${NAME})\.(${NAME})\(((?:${NAME}|, )*)\)`);

export const unquoted = (name) => (name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name);

const names = (list) => list.match(new RegExp(NAME, "g")) ?? [];

/**
 * `name` is the table as the map spells it. Gives the links of `diagram`: those of the tables that
 * refer to it, and those of the tables that it refers to.
 */
export function neighbours(name, described, mapped) {
  const section = (title) => records(described.groups.find((group) => group.title === title));

  function declared(end, own) {
    const [, schema, table, theirs] = KEY_END.exec(end);
    const isBeside = described.table === `${schema}.${name}`;
    const target = `${schema}.${table}`;
    return { table: isBeside ? table : target, target, own: names(own), theirs: names(theirs) };
  }

  const inferred = mapped.flatMap(({ table, references }) =>
    (references ?? []).filter((key) => key.inferred).map((key) => ({ ...key, from: table })),
  );
  const guessed = (table, own, theirs) => ({ table, target: table, own, theirs, inferred: true });
  const children = [
    ...section("Referenced by").map((key) => declared(key.from, key.to)),
    ...inferred.filter((key) => key.table === name).map((key) => guessed(key.from, key.to, key.columns)),
  ];
  const parents = [
    ...section("Foreign keys").map((key) => declared(key.references, key.columns)),
    ...inferred.filter((key) => key.from === name).map((key) => guessed(key.table, key.columns, key.to)),
  ];
  // A key to the table itself is drawn once.
  return [children.filter((link) => link.table !== name), parents];
}
