// The frame around every page: signing in, routing, polling, and saying when the figures are no longer fresh.

import * as api from "./api.js";
import { clusterPage } from "./cluster_page.js";
import { h, isSelected, patch } from "./dom.js";
import * as format from "./format.js";
import { CLUSTER_LINK, currentRoute, topologyLink } from "./routes.js";
import * as session from "./session.js";
import { signInPage } from "./sign_in.js";
import { TopologyPage } from "./topology_page.js";
import { badge, empty, loading, mark, notice, select } from "./widgets.js";

/**
 * What a page may ask of the frame.
 * @typedef {object} Frame
 * @property {() => void} draw
 * @property {(text: string) => void} announce Says for a few seconds what has been done, and polls at once.
 */

const POLL_MS = 1_000;
const ANNOUNCEMENT_MS = 6_000;

const root = /** @type {HTMLElement} */ (document.getElementById("app"));

/** @type {Overview | null} */
let overview = null;
/**
 * Null on the cluster's page.
 * @type {TopologyPage | null}
 */
let page = null;
/**
 * Why the last poll failed, if it did.
 * @type {unknown}
 */
let failure = null;
/**
 * When the page last had an answer.
 * @type {number | null}
 */
let freshAt = null;
let wasRefused = false;
let announcement = "";
let announcementTimer = 0;
let pollTimer = 0;
let isPolling = false;

/** @param {string} text */
function announce(text) {
  announcement = text;
  clearTimeout(announcementTimer);
  announcementTimer = setTimeout(() => {
    announcement = "";
    draw();
  }, ANNOUNCEMENT_MS);
  poll();
}

/** @param {string} token Empty to sign out. */
function signIn(token) {
  session.setToken(token);
  overview = page = failure = freshAt = null;
  wasRefused = false;
  navigate();
}

function navigate() {
  if (session.takeTokenFromAddress()) {
    signIn(session.token());
    return;
  }
  const route = currentRoute();
  if (route.topology !== (page?.name ?? null)) {
    page = route.topology === null ? null : new TopologyPage(route.topology, { draw, announce });
    if (page) failure = freshAt = null;
    scrollTo(0, 0);
  }
  page?.show(route);
  document.querySelector("dialog")?.close();
  getSelection()?.removeAllRanges();
  draw();
  // The link that was followed may be gone, which would send the keyboard back to the top.
  if (document.activeElement === document.body) focusContent();
  poll();
}

function focusContent() {
  /** @type {HTMLElement | null} */ (root.querySelector("#token") ?? root.querySelector("main"))
    ?.focus({ preventScroll: true });
}

/** One poll at a time, a second after the last ended, and none while the tab is hidden. */
async function poll() {
  if (isPolling) return;
  clearTimeout(pollTimer);
  if (!session.token() || document.hidden) return;
  isPolling = true;
  const [token, hash] = [session.token(), location.hash];
  const outcome = await load().then(() => null, (error) => error);
  isPolling = false;
  const isCurrent = token === session.token() && hash === location.hash;
  pollTimer = setTimeout(poll, isCurrent ? POLL_MS : 0);
  if (isCurrent) settle(outcome);
}

async function load() {
  if (!page || !overview || failure) {
    const token = session.token();
    const answer = await api.overview();
    if (token !== session.token()) return;
    overview = answer;
    // A local run has nothing to show but its topology.
    const [only] = overview.topologies;
    if (!page && !overview.isCluster && only) location.replace(topologyLink(only.name));
  }
  await page?.poll(overview);
}

/** @param {unknown} error Null if the poll succeeded. */
function settle(error) {
  if (error instanceof api.ApiError && error.status === 401) {
    signIn("");
    wasRefused = true;
  } else {
    failure = error;
    if (!error) freshAt = Date.now();
  }
  draw();
}

function draw() {
  const isSignedIn = session.token() !== "";
  document.title = page ? `${page.name} · Bora` : "Bora";
  document.documentElement.dataset.theme = session.theme();
  patch(root, [
    h("div.top", {},
      h("button.skip", { onclick: focusContent }, "Skip to the content"),
      bar(isSignedIn),
      h("div.alerts", { role: "alert" }, staleNotice())),
    h("main", { tabindex: -1, class: failure !== null && "stale" },
      isSignedIn ? content() : signInPage(wasRefused, signIn)),
    h("div.toast", { role: "status" }, announcement),
  ]);
}

function content() {
  const drawn = overview && (page ? page.draw(overview) : clusterPage(overview));
  return drawn ?? (failure ? empty("Nothing to show", "This page will fill in once the server answers.") : loading());
}

/** @param {boolean} isSignedIn */
function bar(isSignedIn) {
  /** @type {[string, string][]} */
  const themes = [["", "Auto theme"], ["light", "Light"], ["dark", "Dark"]];
  return h("header.bar", {},
    h("a.brand", { href: CLUSTER_LINK }, h("img", { src: "icon.svg", alt: "", width: 22, height: 22 }), "Bora"),
    h("nav.crumbs", { "aria-label": "Breadcrumb" }, overview && [
      overview.isCluster ? h("a", { href: CLUSTER_LINK }, "Cluster") : h("span", {}, "Local run"),
      page && h("span", {}, page.name),
    ]),
    overview?.isAdmin === false && badge("quiet", "Read-only"),
    isSignedIn && freshness(),
    select("Theme", themes, session.theme(), (theme) => {
      session.setTheme(theme);
      draw();
    }),
    isSignedIn && h("button.plain", { onclick: () => signIn("") }, "Sign out"));
}

function freshness() {
  const main = root.querySelector("main");
  /** @type {[import("./widgets.js").Tone, string]} */
  const [tone, text] = failure || page?.isStale ? ["warn", "Stale"]
    : freshAt === null ? ["quiet", "Connecting"]
    : main && isSelected(main) ? ["quiet", "Selection held"]
    : ["good", "Live"];
  return h("span.freshness", {}, mark(tone), text);
}

function staleNotice() {
  if (!failure) return null;
  const hasEnded = overview?.isCluster === false && failure instanceof api.ApiError && failure.status === 0;
  return notice("warn", freshAt === null ? "No data." : "Stale data.", [
    api.messageOf(failure),
    hasEnded && " The run may have ended.",
    freshAt !== null && ` These figures are from ${format.moment(freshAt)}.`,
    " Trying again every second.",
  ]);
}

addEventListener("hashchange", navigate);
addEventListener("resize", draw);
document.addEventListener("visibilitychange", poll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
navigate();
