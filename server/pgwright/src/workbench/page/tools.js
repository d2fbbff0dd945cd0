// The view of the tools: their list, and for one of them a form and the latest reply.

import { call } from "./api.js";
import { address, badge, counted, h, note, sentence, show } from "./dom.js";
import { argumentsJson, fields } from "./form.js";
import { picker } from "./picker.js";
import { replyCard } from "./reply.js";

const side = picker("Filter the tools", list);
const pane = h("div.pane");
/** For each tool that was opened: what was typed, what came back, and the call under way. */
const drafts = new Map();
let tools = [];
let openName;

show(document.getElementById("view-tools"), side.element, pane);

export function setTools(listed) {
  const before = JSON.stringify(opened());
  tools = listed.toSorted((a, b) => b.is_own - a.is_own);
  list(side.searched());
  if (JSON.stringify(opened()) !== before) open(openName);
}

export function open(name = openName) {
  openName = name;
  const tool = opened();
  side.mark(tool && address("tools", tool.name));
  show(pane, tool ? bench(tool) : h("p.empty", name ? `There is no tool called ${name}.` : "No tool is listed."));
}

function opened() {
  const named = (name) => tools.find((tool) => tool.name === name);
  return openName ? named(openName) : (tools.find((tool) => tool.is_own) ?? named("run_query") ?? tools[0]);
}

const writes = (tool) => !tool.annotations.readOnlyHint;

function list(words) {
  const holds = (text) => words.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));
  const named = tools.filter((tool) => holds(tool.name));
  const found = named.length > 0 ? named : tools.filter((tool) => holds(tool.description));
  const link = (tool) => h("a", { href: address("tools", tool.name) }, h("span", tool.name), writes(tool) && badge("writes", "warn"));
  const group = (title, members) => members.length > 0 && [h("h3", title), members.map(link)];
  side.fill(
    group("Your specs", found.filter((tool) => tool.is_own)),
    group("Built in", found.filter((tool) => !tool.is_own)),
    found.length === 0 && h("p.muted", "No tool matches."),
  );
}

function bench(tool) {
  if (!drafts.has(tool.name)) drafts.set(tool.name, { values: new Map(), outcome: h("div.outcome") });
  const draft = drafts.get(tool.name);
  const inputs = h("div", fields(tool.inputSchema, draft.values));

  function fillIn(example) {
    draft.values = new Map(Object.entries(example));
    show(inputs, fields(tool.inputSchema, draft.values));
  }

  const example = (values, at) => h("button.quiet", { type: "button", click: () => fillIn(values) }, `Example ${at + 1}`);
  const form = h(
    "form.card.padded.stack",
    {
      submit(event) {
        event.preventDefault();
        run(tool, draft);
      },
      keydown(event) {
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        form.requestSubmit();
      },
    },
    inputs,
    h("div.row", h("button.primary", "Run"), h("kbd.muted", "Ctrl+Enter"), h("span.push"), tool.examples.map(example)),
  );
  const listed = h("span.push.muted.small", `${counted(tool.listed_bytes, "byte")} in the list of tools`);
  return [
    h("div.stack.tight", h("div.row", h("h1", tool.name), writes(tool) ? badge("writes", "warn") : badge("read-only"), listed), h("p.lead", sentence(tool.description))),
    form,
    draft.outcome,
  ];
}

async function run(tool, draft) {
  if (draft.running) return;
  const running = (draft.running = new AbortController());
  const status = h("span.muted", { role: "status" }, "Running…");
  show(draft.outcome, h("div.card.item.row", status, h("button.push", { click: () => running.abort() }, "Cancel")));
  try {
    const options = { signal: running.signal, onProgress: (message) => show(status, message) };
    show(draft.outcome, replyCard(await call(tool.name, argumentsJson(tool.inputSchema, draft.values), options)));
    await Promise.allSettled([...draft.outcome.querySelectorAll("img")].map((picture) => picture.decode()));
    draft.outcome.scrollIntoView({ block: "nearest" });
  } catch (error) {
    const cancelled = writes(tool) ? "Cancelled. The audit log says whether it had committed." : "Cancelled.";
    show(draft.outcome, running.signal.aborted ? note(cancelled) : note(error.message, "bad"));
  } finally {
    draft.running = null;
  }
}
