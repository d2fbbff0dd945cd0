// The view of the schema: the tables that a question needs, and one table with its neighbours.

import { latest, lookUp, records } from "./api.js";
import { diagram } from "./diagram.js";
import { abridged, address, badge, card, counted, h, note, sentence, show } from "./dom.js";
import { grid } from "./grid.js";
import { neighbours } from "./neighbours.js";
import { picker } from "./picker.js";

/** Typing must pause for this long before the question is asked. */
const PAUSE_MS = 250;
const MAX_LISTED = 300;
const MAX_FOUND = 30;
/** The characters of a name that fit in the list. */
const MAX_NAME = 27;
const EFFECTS = { hidden: ["hidden", "bad"], revealed: ["revealed", "info"], derived: ["may be masked", "warn"] };
const SHOWN_AS = { email: "***@example.com", last4: "****1234", hash: "a hash, equal where the values are" };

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
      h("a", { href: address("schema", table), title: table }, h("span", abridged(table, MAX_NAME)), approx_rows != null && h("span.muted.small", compact.format(approx_rows)));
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
  async (signal, name) => show(pane, name ? await tablePage(name, signal) : await rulesPage(signal)),
  (error) => show(pane, note(error.message, "bad")),
);

function effect(name) {
  const [text, tone] = EFFECTS[name] ?? [`masked: ${name}`, "warn"];
  return badge(text, tone);
}

async function rulesPage(signal) {
  const found = await lookUp("list_masked_columns", {}, signal).catch((error) => ({ notices: [error.message] }));
  const rule = ([kind, name, own]) => [h("code", name), kind, effect(own)];
  const masked = ({ table, column, mask }) => [h("a", { href: address("schema", table) }, table), h("code", column), effect(mask), SHOWN_AS[mask] ?? "[masked]"];
  const aside = (text) => h("span.push.muted.small", text);
  return [
    h("div.stack.tight", h("h1", "Schema"), h("p.lead", "The database as an agent sees it. Ask a question, such as “what did each customer spend”, to find the tables that it needs.")),
    card(
      [h("h2", "Your rules"), aside("What is hidden seems not to exist, here too")],
      grid({ columns: ["Name", "Kind", "Effect"], rows: rules.map(rule), label: "Rules", whole: true, none: sentence("No rule is set. Start with `--deny-table`, `--deny-column` or `--mask` to add one.") }),
    ),
    card(
      [h("h2", "Masked columns"), aside("By your rules, or because they are named like credentials")],
      (found.notices ?? []).map((notice) => note(notice)),
      found.rows && grid({ columns: ["Table", "Column", "Effect", "An agent sees"], rows: records(found).map(masked), label: "Masked columns", whole: true, none: "No column is masked." }),
    ),
  ];
}

async function tablePage(given, signal) {
  const [map, described, masked] = await Promise.all([
    lookUp("schema_map", { focus: [given], limit: MAX_FOUND }, signal),
    lookUp("describe_table", { table: given }, signal),
    lookUp("list_masked_columns", { table: given }, signal),
  ]);
  const mapped = records(map);
  const own = mapped.find(({ table }) => table === described.table) ?? mapped.find(({ table }) => described.table.endsWith(`.${table}`));
  const name = own?.table ?? described.table;
  side.mark(address("schema", name));
  const masks = new Map(records(masked).map(({ column, mask }) => [column, mask]));
  const columns = records(described.groups[0]).map((column) => ({ ...column, isMasked: masks.has(column.name) && masks.get(column.name) !== "derived" }));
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
    described.groups.map((group, at) => section(group, at === 0 ? masks : new Map())),
  ];
}

/** `masks` marks the rows whose first cell it holds. */
function section({ title, columns, rows }, masks) {
  const text = (cell) => (cell === null ? [] : String(cell));
  const cells = ([first, ...rest]) => [masks.has(first) ? [first, " ", effect(masks.get(first))] : text(first), ...rest.map(text)];
  return card(h("h2", title), grid({ columns, rows: rows.map(cells), label: title, whole: true }));
}
