// This module calls the server's API, and waits for the token if the server wants one.

import { queryString } from "./addresses.js";
import { Store } from "./store.js";

/** @typedef {{columns: string[], rows: any[], notes: string[], errors: string[], next_offset?: number | null}} Answer */

/** @type {Store<{wasRefused: boolean, give: (token: string) => void} | null>} */
export const login = new Store(null);
let loggingIn = Promise.resolve();
let lastTyped = "";

function waitForLogin(refused) {
  if (login.value) return loggingIn;
  loggingIn = new Promise((resolve) => {
    function give(token) {
      lastTyped = token;
      localStorage.setItem("token", token);
      login.set(null);
      resolve();
    }
    login.set({ wasRefused: refused === lastTyped, give });
  });
  return loggingIn;
}

/** @returns {Promise<Response>} */
export async function request(path, options = {}) {
  const token = localStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: `The server failed with status ${response.status}.` }));
  if (response.status !== 401) throw new Error(error);
  if (token === localStorage.getItem("token")) await waitForLogin(token);
  return request(path, options);
}

export const getJson = async (path, options = {}) => (await request(path, options)).json();

/** Return the options of a request that sends a JSON body. */
export function posting(body, signal) {
  return { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body), signal };
}

/**
 * Fetch all of an operation's answer. If the workspace lacks the data, the answer has no rows and says why.
 * @returns {Promise<Answer>}
 */
export function ask(operation, values = {}, signal) {
  const path = operation + queryString({ ...values, all_rows: true });
  return getJson(path, { signal, headers: { prefer: "handling=lenient" } });
}

/**
 * Wrap rows that a view has derived as an answer.
 * @returns {Answer}
 */
export function answerOf(rows, notes = /** @type {string[]} */ ([])) {
  return { columns: [...new Set(rows.flatMap(Object.keys))], rows, notes, errors: [] };
}
