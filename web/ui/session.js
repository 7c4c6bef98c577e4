// What the browser remembers: the token for as long as the tab lives, and the theme.

const TOKEN_KEY = "bora.v1.token";
const THEME_KEY = "bora.v1.theme";

/**
 * For a browser that refuses storage.
 * @type {Map<string, string>}
 */
const memory = new Map();

export const token = () => recall("sessionStorage", TOKEN_KEY);
export const theme = () => recall("localStorage", THEME_KEY);

/** @param {string} value Empty to sign out. */
export function setToken(value) {
  remember("sessionStorage", TOKEN_KEY, value);
}

/** @param {string} value "light", "dark", or empty for the system's. */
export function setTheme(value) {
  remember("localStorage", THEME_KEY, value);
}

/**
 * @param {string} text A token, or a link that signs in.
 * @returns {string} Empty if it is neither.
 */
export function tokenIn(text) {
  return /(?:^|#token=)([0-9a-f]+)$/i.exec(text.trim())?.[1] ?? "";
}

/** Moves a token out of the address, so that it is not bookmarked or shared. Says whether there was one. */
export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return false;
  setToken(tokenIn(location.hash));
  history.replaceState(null, "", "#/");
  return true;
}

/**
 * @param {"sessionStorage" | "localStorage"} storage
 * @param {string} key
 */
function recall(storage, key) {
  try {
    return memory.get(key) ?? window[storage].getItem(key) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {"sessionStorage" | "localStorage"} storage
 * @param {string} key
 * @param {string} value
 */
function remember(storage, key, value) {
  try {
    window[storage].setItem(key, value);
  } catch {
    memory.set(key, value);
  }
}
