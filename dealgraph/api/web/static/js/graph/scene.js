// The links around some expanded companies, and which of them the filters let through.

import { ask } from "../api.js";
import { number } from "../format.js";
import { RELATIONSHIPS } from "./canvas.js";

const MOST_CROSS_LINKED = 150; // companies; their ids travel in an address

const key = (link) => [link.source_id, link.relationship, link.target_id, link.relationship === "IMPACTS" && link.year].join();

/** Scores of different relationships have different scales, so each link's `strength` is its place among its like. */
function rate(links) {
  const scored = links.filter((link) => link.score != null).sort((a, b) => a.score - b.score);
  for (const like of Map.groupBy(scored, (link) => [link.relationship, link.year].join()).values()) {
    like.forEach((link, at) => (link.strength = (at + 1) / like.length));
  }
}

export async function load(hubs, top) {
  const around = await Promise.all(hubs.map(({ id }) => ask("neighbourhood", { name: id, top })));
  const links = new Map(around.flatMap(({ rows }) => rows).map((link) => [key(link), link]));
  const ids = [...new Set([...links.values()].flatMap((link) => [link.source_id, link.target_id]))];
  const across = ids.length ? (await ask("links", { names: ids.slice(0, MOST_CROSS_LINKED) })).rows : [];
  const expanded = new Set(hubs.map(({ id }) => id));
  for (const link of across) {
    const faint = !(expanded.has(link.source_id) && expanded.has(link.target_id));
    if (!links.has(key(link)) && !(faint && RELATIONSHIPS[link.relationship].forecast)) links.set(key(link), { ...link, faint });
  }
  rate([...links.values()]);
  return [...links.values()];
}

/** In a year: the facts up to it and the news of it. With none: all facts, the latest news, and the forecasts. */
export function inTime(links, year) {
  const news = year ?? Math.max(...links.filter((link) => link.relationship === "IMPACTS" && !link.faint).map((link) => link.year));
  return links.filter((link) => {
    if (link.relationship === "IMPACTS") return link.year === news;
    return year == null || (!RELATIONSHIPS[link.relationship].forecast && (link.year ?? year) <= year);
  });
}

export function visible(hubs, links, { year, hidden, least }) {
  const passing = inTime(links, year).filter((link) => !hidden.has(link.relationship) && (link.strength ?? 1) >= least);
  const nodes = new Map(hubs.map((hub) => [hub.id, { ...hub, kind: "Company", hub: true }]));
  for (const link of passing.filter(({ faint }) => !faint)) {
    for (const end of ["source", "target"]) {
      const id = link[`${end}_id`];
      if (!nodes.has(id)) nodes.set(id, { id, name: link[end], kind: "Company", hub: false });
    }
  }
  const rows = passing.filter((link) => nodes.has(link.source_id) && nodes.has(link.target_id));
  const edges = rows.map((link) => {
    const label = [RELATIONSHIPS[link.relationship].text, link.score == null ? link.year : number(link.score)].join(" ");
    return { id: key(link), source: link.source_id, target: link.target_id, relationship: link.relationship, strength: link.strength, faint: !!link.faint, label };
  });
  return { nodes: [...nodes.values()], edges, rows };
}
