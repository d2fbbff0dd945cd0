// Shows rows as a table, in which a null and an empty string look different from any text.

import { h } from "./dom.js";

const NUMERIC = /^(smallint|integer|bigint|numeric|real|double precision|money|oid)$/;

/** A cell is text, null or an element. */
export function grid({ columns, types = [], rows, label, showsTypes = false, whole = false, none = "No rows" }) {
  const aligned = (tag, at) => (NUMERIC.test(types[at]) ? `${tag}.number` : tag);
  const heading = (name, at) => h(aligned("th", at), { scope: "col" }, name, showsTypes && h("small", types[at]));
  const cell = (value, at) => h(aligned("td", at), h("div", content(value)));
  // The last, empty column takes up the spare width, and so keeps the others together.
  const spare = (tag) => h(tag, { "aria-hidden": "true" });
  return h(
    whole ? "div.grid.whole" : "div.grid",
    { tabindex: 0, role: "region", "aria-label": label ?? "Rows" },
    h("table", h("thead", h("tr", columns.map(heading), spare("th"))), h("tbody", rows.map((row) => h("tr", row.map(cell), spare("td"))))),
    rows.length === 0 && h("p.empty", none),
  );
}

function content(value) {
  if (value === null) return h("span.null", "null");
  return value === "" ? h("span.null", "empty") : value;
}
