// The ranked tables that several views show.

import { h } from "./dom.js";
import { number, percent, sentence } from "./format.js";
import { companyLink, pairPlace } from "./places.js";
import { meter, RANK, reasons, table } from "./table.js";

/** Companies by their chance of a deal. */
export function chanceTable(rows, tone, { brief = false } = {}) {
  const most = tone === "buy" ? 1 : Math.max(...rows.map((row) => row.probability));
  const expected = (row) => [number(row.expected_deals), h("span.muted", {}, ` (${number(row.low)}–${number(row.high)})`)];
  return table(
    rows,
    [
      RANK,
      { key: "company", show: (row) => companyLink(row.company, row.company_id), wide: brief },
      { key: "probability", label: "Chance", show: (row) => meter(row.probability / most, percent(row.probability), tone) },
      rows[0].expected_deals != null && { key: "expected_deals", label: "Deals (80% range)", show: expected },
      !brief && { key: "reasons", label: "Why", show: (row) => reasons(row.reasons), wide: true },
    ],
    { first: 50 },
  );
}

/** Buyers or targets; `side` is the field that is listed. A name leads to the pair's page. */
export function pairTable(rows, side) {
  const tone = side === "acquirer" ? "buy" : "sell";
  const who = (row) => [h("a.name", { href: pairPlace(row.acquirer_id, row.target_id) }, row[side]), reasons(row.reasons.slice(0, 3))];
  return [...Map.groupBy(rows, (row) => row.section ?? "ranked")].map(([section, own]) => {
    const chances = own.every((row) => row.probability != null);
    const shares = section === "ranked" && own[0].model === "ranker";
    const [key, label] = chances ? ["probability", "Chance"] : ["score", shares ? "Share" : "Score"];
    const most = Math.max(...own.map((row) => row[key]));
    const show = (row) => meter(row[key] / most, (chances || shares ? percent : number)(row[key]), tone);
    const columns = [RANK, { key: side, show: who, wide: true }, { key, label, show }];
    return [section !== "ranked" && h("h3", {}, sentence(section)), table(own, columns, { first: section === "ranked" ? 6 : 2 })];
  });
}
