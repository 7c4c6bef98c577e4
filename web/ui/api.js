// The routes of docs/rest.md. Their paths are relative, so that a proxy may serve the pages under any prefix.

import { token } from "./session.js";

const PATIENCE_MS = 5_000;
/** For requests that the server passes on to daemons and workers. */
const RELAYED_PATIENCE_MS = 20_000;

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

/** @type {() => Promise<Overview>} */
export const overview = () => request("api/bora/v1/overview", PATIENCE_MS);

/** @type {(name: string, window: string) => Promise<LiveView>} */
export const view = (name, window) => request(pathOf(name, "", { window }), PATIENCE_MS);

/** @type {(name: string, since: number) => Promise<ComponentHistory[]>} */
export const history = (name, since) => request(pathOf(name, "/history", { since: String(since) }), PATIENCE_MS);

/** @type {(name: string) => Promise<Page<ErrorReport>>} */
export const errors = (name) => request(pathOf(name, "/errors", {}), RELAYED_PATIENCE_MS);

/** @type {(name: string, cursor: string) => Promise<Page<LogPiece>>} */
export const logs = (name, cursor) => request(pathOf(name, "/logs", { cursor }), RELAYED_PATIENCE_MS);

/** @type {(name: string, query: {component: string, stream: string, cursor: string}) => Promise<Page<PeekedTuple>>} */
export const peek = (name, query) => request(pathOf(name, "/peek", query), RELAYED_PATIENCE_MS);

/**
 * @param {string} id Not the name, which another topology may have taken while a dialog was open.
 * @param {string} action "activate", or "kill/30".
 * @param {object} [body]
 * @returns {Promise<void>}
 */
export async function act(id, action, body) {
  const path = `api/v1/topology/${encodeURIComponent(id)}/${action}`;
  await request(path, RELAYED_PATIENCE_MS, { method: "POST", body: body && JSON.stringify(body) });
}

/**
 * @param {string} name
 * @param {string} rest
 * @param {Record<string, string>} query What is empty is left out.
 */
function pathOf(name, rest, query) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `api/bora/v1/topologies/${encodeURIComponent(name)}${rest}${text && `?${text}`}`;
}

/**
 * @param {string} path
 * @param {number} patience
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
async function request(path, patience, options = {}) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), patience);
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  try {
    const response = await fetch(path, { ...options, headers, cache: "no-store", signal: abort.signal });
    if (response.ok) return await response.json();
    const body = await response.json().catch(() => null);
    throw new ApiError(response.status, body?.errorMessage ?? `the server answered ${response.status}`);
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0, "the server is not answering");
  } finally {
    clearTimeout(timer);
  }
}
