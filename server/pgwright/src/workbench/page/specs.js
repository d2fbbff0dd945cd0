// The view of the user's specs: their mistakes, and how their examples went.

import { chosenConnection, latest, post } from "./api.js";
import { ask } from "./ask.js";
import { address, badge, card, counted, h, note, sentence, show } from "./dom.js";

const view = document.getElementById("view-specs");
const TONES = { passed: "good", failed: "bad", skipped: "warn" };

/** Checks the files as they are now, and runs the examples that only read. */
export const check = latest(
  async (signal) => {
    const { paths, mistakes, notes, specs, are_served } = await post("specs", { connection: chosenConnection() }, signal);
    const tally = h("span.row", { role: "status" });
    const examples = specs.flatMap((spec) => spec.examples.map((written, index) => example(spec, written, index, count, signal)));

    function count() {
      const having = (outcome) => examples.filter((own) => own.outcome === outcome).length;
      const problems = mistakes.length + having("failed");
      Object.assign(document.getElementById("spec-count"), { hidden: problems === 0, textContent: problems });
      show(
        tally,
        specs.length + mistakes.length > 0 && badge(counted(mistakes.length, "mistake"), mistakes.length > 0 ? "bad" : "good"),
        Object.entries(TONES).map(([outcome, tone]) => having(outcome) > 0 && badge(`${having(outcome)} ${outcome}`, tone)),
      );
    }

    count();
    const watched = paths.length > 0 && h("p.lead", "Checked again whenever a file is saved in ", h("code", paths.join(", ")));
    show(
      view,
      h("div.stack.tight", h("div.row", h("h1", "Specs"), tally, h("button.push", { click: () => check() }, "Check again")), watched),
      paths.length + specs.length === 0 && h("p.card.empty", "Start the workbench with ", h("code", "--tools FOLDER"), " to see your own specs here. ", h("code", "pgwright spec new --table NAME"), " drafts one."),
      !are_served && note("The last specs that had no mistakes are served until you mend these."),
      mistakes.map(mistakeCard),
      notes.map((text) => note(text, "info")),
      specs.map((spec) => specCard(spec, examples.filter((own) => own.spec === spec))),
    );
    for (const own of examples.filter(({ spec }) => !spec.writes)) await own.run();
  },
  (error) => show(view, h("h1", "Specs"), note(error.message, "bad")),
);

function mistakeCard({ place, line, code, message, excerpt, help }) {
  const quoted = excerpt && h("pre", h("span.muted", `${line}  `), excerpt[0], h("mark", excerpt[1]), excerpt[2]);
  return card(
    [badge(code, "bad"), h("code.wrapped", place)],
    h("div.item", h("h2.wrapped", sentence(message)), quoted),
    help && note(help, "info"),
  );
}

function specCard({ name, kind, description, writes }, examples) {
  const title = kind === "tool" ? h("a", { href: address("tools", name) }, name) : name;
  return card(
    [h("h2", title), kind !== "tool" && badge(kind), writes && badge("writes", "warn"), h("span.clipped.muted.small", description)],
    examples.map((own) => own.element),
  );
}

function example(spec, { place, args }, index, onOutcome, signal) {
  const own = { spec, element: h("div.item"), outcome: null };
  const draw = (mark, detail) =>
    show(own.element, h("div.row", mark, h("code.clipped", args), h("code.muted", place)), detail && h("pre.wrapped", detail));

  own.run = async () => {
    draw(badge("running"));
    const given = { spec: spec.name, index, connection: chosenConnection(), approved: spec.writes };
    const { outcome, detail } = await post("example", given, signal);
    own.outcome = outcome;
    draw(badge(outcome, TONES[outcome]), detail);
    onOutcome();
  };

  async function rehearse() {
    const question = `${spec.name} will run with ${args}, and then be rolled back.\n\nUntil then it holds locks, and a sequence that it advances stays advanced.`;
    if (await ask(question, signal)) own.run().catch((error) => draw(badge("failed", "bad"), error.message));
  }

  draw(spec.writes ? h("button", { click: rehearse }, "Run and roll back") : badge("waiting"));
  return own;
}
