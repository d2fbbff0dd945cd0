// The view of the audit log's latest calls, from this and every other pgwright that writes to it.

import { get } from "./api.js";
import { badge, counted, h, note, show } from "./dom.js";
import { grid } from "./grid.js";
import { coloured } from "./sql.js";

const COLUMNS = ["Time", "Tool", "Outcome", "Caller", "Connection", "Rows", "ms", "SQL, or arguments"];
const TYPES = COLUMNS.map((name) => (["Rows", "ms"].includes(name) ? "integer" : "text"));

const source = h("p.lead");
const table = h("div.card");
const filter = h("input.push", { type: "search", placeholder: "Filter the calls", "aria-label": "Filter the calls", input: draw });
let calls = null;

show(document.getElementById("view-audit"), h("div.row", h("div.stack.tight", h("h1", "Audit log"), source), filter), table);

export async function open() {
  try {
    const log = await get("audit");
    if (calls && log.calls[0]?.request_id === calls[0]?.request_id) return;
    calls = log.calls;
    show(source, `The latest ${counted(calls.length, "call")} in `, h("code", log.path));
    draw();
  } catch (error) {
    calls = null;
    show(table, note(error.message, "bad"));
  }
}

function draw() {
  const word = filter.value.trim().toLowerCase();
  const found = (calls ?? []).filter((call) => JSON.stringify(Object.values(call)).toLowerCase().includes(word));
  show(table, grid({ columns: COLUMNS, types: TYPES, rows: found.map(row), label: "Calls", whole: true }));
}

function row(call) {
  const time = new Date(call.ts);
  const isToday = time.toDateString() === new Date().toDateString();
  const sql = call.sql_full ?? call.sql_redacted ?? call.sql_preview;
  const given = Object.entries(call.params ?? {}).map(([name, value]) => (value === "?" ? name : `${name}: ${JSON.stringify(value)}`));
  const changed = call.rows_affected > 0 && badge(`${call.rows_affected} changed`, "warn");
  return [
    h("time.muted", { datetime: call.ts, title: call.ts }, isToday ? time.toLocaleTimeString("sv") : time.toLocaleString("sv")),
    call.tool,
    [call.error_code ? badge(call.error_code, "bad") : badge("ok", "good"), " ", changed, (call.truncated_rows || call.truncated_bytes) && badge("cut", "warn")],
    [call.caller],
    [call.connection],
    [call.rows_returned?.toLocaleString("en")],
    [call.duration_ms?.toLocaleString("en")],
    h("div.line", { title: sql }, sql ? coloured(sql.replace(/\s+/g, " ")) : h("code.muted", given.join(", "))),
  ];
}
