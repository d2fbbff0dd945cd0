// The view of the schema: the tables that a question needs, and one table with its neighbours.

import { latest, lookUp, records } from "./api.js";
import { diagram } from "./diagram.js";
import { address, badge, card, counted, h, note, show } from "./dom.js";
import { grid } from "./grid.js";
import { neighbours } from "./neighbours.js";
import { picker } from "./picker.js";

/** Typing must pause for this long before the question is asked. */
const PAUSE_MS = 250;
const MAX_LISTED = 300;
const MAX_FOUND = 30;

const side = picker("Ask, or name a table", (question) => search(question, PAUSE_MS));
const pane = h("div.pane");
const compact = new Intl.NumberFormat("en", { notation: "compact" });
let rules = [];
let isListed = false;

show(document.getElementById("view-schema"), side.element, pane);

/** Starts afresh, for another connection. */
export function setRules(own) {
  [rules, isListed] = [own, false];
}

export function open(name) {
  if (!isListed) search(side.searched(), 0);
  isListed = true;
  side.mark(address("schema", name ?? ""));
  draw(name);
}

const search = latest(
  async (signal, question, pause) => {
    side.fill(h("p.muted", "Looking…"));
    await new Promise((resolve) => setTimeout(resolve, pause));
    const map = await lookUp("schema_map", question ? { question, limit: MAX_FOUND } : {}, signal);
    const tables = records(map);
    const link = ({ table, approx_rows }) =>
      h("a", { href: address("schema", table), title: table }, h("span", table), approx_rows != null && h("span.muted.small", compact.format(approx_rows)));
    const isPart = !question && (map.truncated || tables.length > MAX_LISTED);
    side.fill(
      h("h3", question ? "Best first" : "Tables"),
      tables.slice(0, MAX_LISTED).map(link),
      tables.length === 0 && h("p.muted", "No table was found."),
      isPart && h("p.muted.small", "There are more. Ask a question to find them."),
    );
  },
  (error) => side.fill(h("p.muted.small.wrapped", error.message)),
);

const draw = latest(
  async (signal, name) => show(pane, name ? await tablePage(name, signal) : rulesPage()),
  (error) => show(pane, note(error.message, "bad")),
);

function rulesPage() {
  const row = ([kind, name, effect]) => [h("code", name), kind, badge(effect, { hidden: "bad", revealed: "info" }[effect] ?? "warn")];
  return [
    h("div.stack.tight", h("h1", "Schema"), h("p.lead", "The database as an agent sees it. Ask a question, such as “what did each customer spend”, to find the tables that it needs.")),
    card(h("h2", "Hidden and masked"), grid({ columns: ["Name", "Kind", "Effect"], rows: rules.map(row), label: "Rules", whole: true })),
  ];
}

async function tablePage(given, signal) {
  const [map, described] = await Promise.all([
    lookUp("schema_map", { focus: [given], limit: MAX_FOUND }, signal),
    lookUp("describe_table", { table: given }, signal),
  ]);
  const mapped = records(map);
  const own = mapped.find(({ table }) => table === described.table) ?? mapped.find(({ table }) => described.table.endsWith(`.${table}`));
  const name = own?.table ?? described.table;
  side.mark(address("schema", name));
  const columns = records(described.groups[0]);
  const rows = described.approximate_rows;
  const keys = h("span.push.muted.small", h("span.key", "declared key"), h("span.key.inferred", "inferred key"));
  return [
    h(
      "div.stack.tight",
      h(
        "div.row",
        h("h1", name),
        badge(described.relkind),
        described.rls_enabled && badge("row security", "info"),
        rows != null && h("span.muted.small", `about ${counted(Number(rows), "row")}`),
        h("a.push.small", { href: address("schema", "") }, "What is hidden or masked"),
      ),
      own?.comment && h("p.lead", own.comment),
    ),
    (described.notices ?? []).map((notice) => note(notice)),
    card([h("h2", "Neighbours"), keys], diagram(name, columns, ...neighbours(name, described, mapped))),
    described.groups.map(section),
  ];
}

function section({ title, columns, rows }) {
  const cells = (row) => row.map((cell) => (cell === null ? [] : String(cell)));
  return card(h("h2", title), grid({ columns, rows: rows.map(cells), label: title, whole: true }));
}
