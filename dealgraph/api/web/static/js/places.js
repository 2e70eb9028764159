// Addresses. All that a view shows follows from the part after `#`.

import { h } from "./dom.js";

export function search(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return text && `?${text}`;
}

export const place = (parts, values = {}) => `#/${parts.map(encodeURIComponent).join("/")}${search(values)}`;

export function here() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/s);
  return { parts: path.split("/").map(decodeURIComponent), query: new URLSearchParams(query) };
}

/** Note a view's state in the address, without drawing it again. */
export const remember = (values) => history.replaceState(null, "", place(here().parts, values));

/** The present address with some values changed. */
export const amended = (values) => place(here().parts, { ...Object.fromEntries(here().query), ...values });

export const companyLink = (name, id) => (id ? h("a.name", { href: place(["company", id]) }, name) : name);

export const pairPlace = (acquirer, target) => place(["pair", acquirer, target]);
