// The page for those who have no token.

import { h } from "./dom.js";
import { tokenIn } from "./session.js";
import { notice } from "./widgets.js";

/**
 * @param {boolean} wasRefused
 * @param {(token: string) => void} signIn
 */
export function signInPage(wasRefused, signIn) {
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const input = /** @type {HTMLInputElement} */ (document.getElementById("token"));
    const token = tokenIn(input.value);
    if (token) {
      signIn(token);
      return;
    }
    input.setCustomValidity("A token has only the digits 0 to 9 and the letters a to f.");
    input.reportValidity();
    input.oninput = () => input.setCustomValidity("");
  }

  return h("form.card.sign-in", { onsubmit },
    h("h1", {}, "Sign in"),
    h("p", {}, "Run ", h("code", {}, "bora ui"), " and open the link that it prints, or paste the link or its token. ",
      h("code", {}, "bora run --ui"), " prints its own link as it starts."),
    h("div", { role: "alert" },
      wasRefused && notice("bad", "The token was refused.", "It may be that of another cluster or run.")),
    h("label", { for: "token" }, "Token"),
    h("input", { id: "token", type: "password", required: true, autocomplete: "off" }),
    h("button.primary", {}, "Sign in"));
}
