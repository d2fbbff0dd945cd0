// Starts the page: follows its address, the keyboard, the theme and edits to the specs.

import { chosenConnection, get } from "./api.js";
import * as audit from "./audit.js";
import { h, show } from "./dom.js";
import * as schema from "./schema.js";
import * as specs from "./specs.js";
import * as tools from "./tools.js";

const VIEWS = { tools: tools.open, specs: () => {}, schema: schema.open, audit: audit.open };
const ACCESS = { read: ["read-only", "good"], write: ["may change rows", "warn"], ddl: ["may change rows and tables", "bad"] };
const POLL_MS = 700;

const element = (id) => document.getElementById(id);
const links = [...document.querySelectorAll("header nav a")];
let connections = [];
let revision;

function place() {
  const [view, name] = location.hash.slice(1).split("/");
  return Object.hasOwn(VIEWS, view) ? [view, name && decodeURIComponent(name)] : ["tools"];
}

function route() {
  const [view, name] = place();
  for (const own of Object.keys(VIEWS)) element(`view-${own}`).hidden = own !== view;
  for (const link of links) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  VIEWS[view](name);
}

function useConnection() {
  const connection = connections.find(({ name }) => name === chosenConnection());
  const [text, tone] = ACCESS[connection?.access] ?? ["no database", "warn"];
  Object.assign(element("access"), { textContent: text, className: `badge ${tone}` });
  schema.setRules(connection?.rules ?? []);
  route();
}

/** Asking has pgwright load the specs again if their files have changed. */
async function poll() {
  try {
    const now = await get("revision");
    element("offline").hidden = true;
    if (now !== revision) {
      tools.setTools(await get("tools"));
      revision = now;
      specs.check();
    }
    if (place()[0] === "audit") await audit.open();
  } catch {
    element("offline").hidden = false;
  }
  setTimeout(poll, POLL_MS);
}

addEventListener("hashchange", route);

addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, select, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  const link = links.find((own) => own.ariaKeyShortcuts === event.key);
  const target = event.key === "/" ? document.querySelector("main > :not([hidden]) [type=search]") : link;
  if (!target) return;
  event.preventDefault();
  target.focus();
  link?.click();
});

element("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  sessionStorage.theme = dataset.theme = isDark ? "light" : "dark";
});
if (sessionStorage.theme) document.documentElement.dataset.theme = sessionStorage.theme;

element("connection").addEventListener("change", () => {
  useConnection();
  specs.check();
});

connections = await get("connections");
show(element("connection"), connections.map(({ name }) => h("option", { value: name, selected: name === "default" }, name)));
element("connection").hidden = connections.length < 2;
await poll();
useConnection();
