// The front page: what has moved around the watched companies, and the market's likeliest deals.

import { ask } from "../api.js";
import { card, grid, heading, tabs, tag } from "../card.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { chanceTable } from "../lists.js";
import { companyLink, pairPlace, place } from "../places.js";
import { meter, table } from "../table.js";

const SPANS = { "24h": "Day", "7d": "Week", "30d": "Month", "90d": "Quarter" };
const CAUSES = {
  "others moved": "Others moved on new facts of their own",
  retraining: "Retraining only: nothing new about either company",
  "new model": "Another model now makes the list",
};

function moves(rows, first) {
  const pair = (row) => (row.list === "buyers" ? pairPlace(row.other_id, row.company_id) : pairPlace(row.company_id, row.other_id));
  const change = (row) => (row.change === "entered" ? tag(`▲ in at ${row.rank}`, "good") : tag(`▼ was ${row.previous_rank}`, "bad"));
  const own = (row) => row.facts.filter((fact) => !shared.includes(fact));
  const shared = rows.length > 1 ? rows[0].facts.filter((fact) => rows.every((row) => row.facts.includes(fact))) : [];
  const list = (facts) => h("ul.reasons.facts", {}, facts.map((fact) => h("li", {}, fact)));
  const why = (row) => (own(row).length ? list(own(row)) : h("span.muted", {}, CAUSES[row.cause] ?? `Moved on the new facts about ${row.company}`));
  const columns = [
    { key: "change", show: change },
    { key: "other", label: "Company", show: (row) => (row.other_id ? h("a.name", { href: pair(row) }, row.other) : row.other) },
    { key: "list", show: (row) => h("span.muted", {}, row.list) },
    { key: "cause", label: "Why", show: why, wide: true },
  ];
  return [shared.length > 0 && h("div.callout", {}, list(shared)), table(rows.toSorted((a, b) => !own(a).length - !own(b).length), columns, { first })];
}

function company(rows) {
  const { retraining = [], others = [] } = Object.groupBy(rows, (row) => (row.cause === "retraining" ? "retraining" : "others"));
  return h(
    "article",
    {},
    h("h3", {}, companyLink(rows[0].company, rows[0].company_id), h("small", {}, ` ${count(rows.length, "change")}`)),
    others.length > 0 && moves(others, 6),
    retraining.length > 0 && h("details", {}, h("summary", {}, `${retraining.length} from retraining alone`), moves(retraining, 40)),
  );
}

function watchlist(rows) {
  const chance = (key, label, tone) => ({ key, label, show: (row) => (row[key] == null ? percent(null) : meter(row[key], percent(row[key]), tone)) });
  const name = { key: "company", show: (row) => companyLink(row.company, row.company_id), wide: true };
  return table(rows, [name, chance("buys", "Buys", "buy"), chance("bought", "Is bought", "sell")]);
}

export default async function ({ query }) {
  const since = query.get("since") ?? "7d";
  const spans = tabs("Period", Object.entries(SPANS).map(([span, text]) => [text, place([], { since: span }), span === since]));
  const watched = await ask("watchlist");
  const watching = watched.rows.length > 0;
  const market = (title, operation, tone) => {
    const tools = h("a.quiet", { href: place(["market", operation]) }, "See all");
    const options = { title, about: "Within 12 months", tools, span: 6 };
    return card(options, ask(operation, { top: watching ? 6 : 12 }), (rows) => chanceTable(rows, tone, { brief: true }));
  };
  const changed = card(
    { title: "Entered and left", about: "Each watched company's top ten buyers and targets", span: watching ? 8 : 12 },
    ask("changes", { since }),
    (rows) => [...Map.groupBy(rows, (row) => row.company_id).values()].map(company),
  );
  return [
    heading("What changed", "Around the companies that you watch", spans),
    grid(
      changed,
      watching && card({ title: "Watchlist", about: "Chances within 12 months", span: 4 }, watched, watchlist),
      market("Next acquirers", "acquirers", "buy"),
      market("Likely exits", "exits", "sell"),
    ),
  ];
}
