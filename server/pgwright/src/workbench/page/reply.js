// Shows a reply three ways: as tables, as the very text that an agent gets, and as the SQL that ran.

import { badge, counted, h, note, sentence, show } from "./dom.js";
import { grid } from "./grid.js";
import { coloured } from "./sql.js";

/** The tab that was chosen last stays open for the next reply. */
let chosen = 0;

export function replyCard(reply) {
  const views = [
    ["Result", () => result(reply)],
    ["What the agent gets", () => [h("pre.padded.wrapped", reply.text), pictures(reply)]],
    ["SQL", () => statements(reply.sql)],
  ];
  const panel = h("div", { id: "reply", role: "tabpanel" });
  const tabs = views.map(([name], at) => h("button", { type: "button", role: "tab", "aria-controls": "reply", click: () => open(at) }, name));

  function open(at) {
    chosen = at;
    tabs.forEach((tab, own) => Object.assign(tab, { ariaSelected: String(own === at), tabIndex: own === at ? 0 : -1 }));
    panel.ariaLabel = views[at][0];
    show(panel, views[at][1]());
  }

  function keydown(event) {
    const step = { ArrowRight: 1, ArrowLeft: tabs.length - 1 }[event.key];
    if (!step) return;
    open((chosen + step) % tabs.length);
    tabs[chosen].focus();
  }

  open(chosen);
  const rows = reply.tables.reduce((sum, table) => sum + table.rows.length, 0);
  const size = [reply.tables.length > 0 && counted(rows, "row"), counted(reply.bytes, "byte"), `${reply.duration_ms} ms`];
  return h(
    "div.card",
    h(
      "div.head",
      h("div", { role: "tablist", keydown }, tabs),
      h("span.push.muted.small", { role: "status" }, size.filter(Boolean).join(" · ")),
      reply.truncated && badge("cut", "warn"),
      reply.error ? badge(reply.error.code, "bad") : badge("ok", "good"),
    ),
    panel,
  );
}

function result(reply) {
  const { error, tables, facts, notices, prose } = reply;
  if (error) return [note(error.message, "bad"), [error.detail, error.hint].filter(Boolean).map((text) => h("p.item.wrapped", sentence(text)))];
  const fact = ([name, value]) => h("span.small", h("span.muted", `${name} `), value ?? "null");
  return [
    notices.map((notice) => note(notice)),
    facts.length > 0 && h("div.item.facts", facts.map(fact)),
    pictures(reply),
    prose && h("p.item.wrapped", prose),
    tables.map((table) => [table.title && h("h2.item", table.title), grid({ ...table, label: table.title, showsTypes: true })]),
  ];
}

const pictures = ({ images, prose }) => images.map((src) => h("img.picture", { src, alt: prose ?? "" }));

function statements(sql) {
  if (sql.length === 0) return h("p.empty", "No statement reached the database.");
  const bind = (value, at) => h("span.mono.sql", h("span.bind", `$${at + 1} `), value ?? h("span.null", "null"));
  return sql.map(({ text, binds }) =>
    h("div.item.stack.tight", h("div.wrapped", coloured(text.trim())), binds.length > 0 && h("div.facts", binds.map(bind))),
  );
}
