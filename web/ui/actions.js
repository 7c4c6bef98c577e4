// Activate, deactivate, rebalance and kill, each confirmed in a dialog. Polls do not redraw an open dialog.

import * as api from "./api.js";
import { h, patch } from "./dom.js";
import { badge, notice } from "./widgets.js";

/**
 * @typedef {object} Question
 * @property {string} verb
 * @property {string} doing The verb as in "Killing".
 * @property {string} effect
 * @property {import("./dom.js").Content} [fields]
 * @property {boolean} [isDestructive]
 * @property {(form: FormData) => Promise<void>} send
 */

/** The server then waits for as long as the topology's message timeout. */
const DEFAULT_WAIT = "-1";

/**
 * @param {LiveView} view
 * @param {boolean} isCluster
 * @param {(text: string) => void} announce
 */
export function actionButtons(view, isCluster, announce) {
  const isSteady = view.status === "ACTIVE" || view.status === "INACTIVE";
  // Unlike `disabled`, `aria-disabled` leaves the focus on a button that has just been used.
  /** @type {(question: Question, isPossible: boolean) => import("./dom.js").Markup} */
  const button = (question, isPossible) => h("button", {
    class: question.isDestructive && "danger",
    "aria-haspopup": "dialog",
    "aria-disabled": !isPossible,
    onclick: () => isPossible && ask(view.name, question, announce),
  }, question.verb);
  return h("div.actions", {},
    button(view.status === "INACTIVE" ? activation(view) : deactivation(view), isSteady),
    isCluster && button(rebalancing(view), isSteady),
    button(killing(view, isCluster), view.status !== "KILLED"));
}

/** @type {(view: LiveView) => Question} */
const activation = ({ id }) => ({
  verb: "Activate",
  doing: "Activating",
  effect: "Its spouts start to emit again.",
  send: () => api.act(id, "activate"),
});

/** @type {(view: LiveView) => Question} */
const deactivation = ({ id }) => ({
  verb: "Deactivate",
  doing: "Deactivating",
  effect: "Its spouts stop emitting until you activate it. Tuples in flight complete, and the workers keep running.",
  send: () => api.act(id, "deactivate"),
});

/** @type {(view: LiveView, isCluster: boolean) => Question} */
const killing = ({ id }, isCluster) => ({
  verb: "Kill",
  doing: "Killing",
  effect: isCluster
    ? "It drains and stops. Its progress and state are forgotten, savepoints aside. This cannot be undone."
    : "It drains and stops. That ends the run, and with it this page.",
  fields: isCluster && waitField(),
  isDestructive: true,
  send: (form) => api.act(id, `kill/${waitIn(form)}`),
});

/** @type {(view: LiveView) => Question} */
const rebalancing = ({ id, workers, components, bottleneck }) => ({
  verb: "Rebalance",
  doing: "Rebalancing",
  effect: "It drains, and all its workers restart. Of what bolts hold, only managed state is kept.",
  fields: [
    h("fieldset", {}, h("legend", {}, "Executors"), components.map((component) => numberField(
      [h("span.name", {}, component.id), component.id === bottleneck?.component && badge("warn", "Bottleneck")],
      { name: `executors:${component.id}`, value: component.executorCount, max: component.maxExecutors || null,
        required: true, autofocus: component.id === bottleneck?.component }))),
    // A topology that waits for slots has no workers yet, and then keeps the number that it asked for.
    numberField("Workers", { name: "workers", value: workers.length || "" }),
    waitField(),
  ],
  // Only what was changed is sent, so that the rest stays as the code or the autoscaler has it.
  send: (form) => {
    const numWorkers = Number(form.get("workers"));
    const executors = components.flatMap((component) => {
      const wanted = Number(form.get(`executors:${component.id}`));
      return wanted === component.executorCount ? [] : [[component.id, wanted]];
    });
    return api.act(id, `rebalance/${waitIn(form)}`, { rebalanceOptions: {
      numWorkers: numWorkers === 0 || numWorkers === workers.length ? undefined : numWorkers,
      executors: Object.fromEntries(executors),
    } });
  },
});

/**
 * @param {import("./dom.js").Content} label
 * @param {import("./dom.js").Props} props
 */
function numberField(label, props) {
  return h("label.row", {}, h("span", {}, label), h("input", { type: "number", min: 1, step: 1, ...props }));
}

function waitField() {
  return numberField(["Seconds to drain ", h("span.faint", {}, "at most; by default the message timeout")],
    { name: "wait", min: 0 });
}

/** @param {FormData} form */
function waitIn(form) {
  return form.get("wait") ? String(Number(form.get("wait"))) : DEFAULT_WAIT;
}

/**
 * @param {string} name
 * @param {Question} question
 * @param {(text: string) => void} announce
 */
function ask(name, { verb, doing, effect, fields, isDestructive, send }, announce) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  let isSending = false;
  let refusal = "";

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (isSending) return;
    [isSending, refusal] = [true, ""];
    draw();
    refusal = await send(new FormData(/** @type {HTMLFormElement} */ (event.target))).then(() => "", api.messageOf);
    isSending = false;
    if (refusal && dialog.open) {
      draw();
    } else {
      dialog.close();
      announce(refusal || `${doing} ${name}.`);
    }
  }

  function draw() {
    patch(dialog, h("form", { onsubmit },
      h("h2", { id: "question" }, `${verb} ${name}?`),
      h("p", { id: "effect" }, effect),
      fields,
      h("div", { role: "alert" }, refusal && notice("bad", "That did not work.", refusal)),
      h("div.actions", {},
        h("button", { type: "button", autofocus: isDestructive, onclick: () => dialog.close() }, "Cancel"),
        h("button.primary", { class: isDestructive && "danger", "aria-disabled": isSending }, verb))));
  }

  dialog.setAttribute("aria-labelledby", "question");
  dialog.setAttribute("aria-describedby", "effect");
  dialog.onclose = () => dialog.remove();
  draw();
  dialog.showModal();
}
