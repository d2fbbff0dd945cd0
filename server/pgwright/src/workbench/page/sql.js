// Colours SQL. The text itself is left as it is.

import { h } from "./dom.js";

const KEYWORDS = `all alter and any as asc between by case create cross delete desc distinct drop else end except
  exists explain false filter from full group having ilike in inner insert intersect into is join lateral left like
  limit materialized not null offset on or order over partition recursive returning right select set show table then
  true union update using values when where with`.split(/\s+/);

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>--.*|/\*[^]*?\*/)`,
    String.raw`(?<string>'[^']*')`,
    String.raw`(?<name>"[^"]*")`,
    String.raw`(?<bind>\$\d+)`,
    String.raw`(?<keyword>\b(?:${KEYWORDS.join("|")})\b)`,
  ].join("|"),
  "gi",
);

export function coloured(sql) {
  const parts = [];
  let end = 0;
  for (const match of sql.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(sql.slice(end, match.index), h(`span.${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return h("code.sql", parts, sql.slice(end));
}
