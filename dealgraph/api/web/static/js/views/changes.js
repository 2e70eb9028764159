// The front page shows what has moved around the watched companies, and the market's likeliest deals.

import { address, pairAddress } from "../addresses.js";
import { Welcome } from "../data/welcome.js";
import { count, day, percent } from "../format.js";
import { html } from "../html.js";
import { rowsOf, useAnswer } from "../loading.js";
import { Card, Grid } from "../parts/card.js";
import { withCitations } from "../parts/citations.js";
import { CompanySearch } from "../parts/company_search.js";
import { IfWritable, WriteButton } from "../parts/fields.js";
import { companyLink, Heading, Tabs, tag, Unanswered } from "../parts/layout.js";
import { chanceTable } from "../parts/ranked_tables.js";
import { actionColumn, meter, table } from "../parts/table.js";
import { write } from "../writes.js";

const SPANS = { "24h": "Day", "7d": "Week", "30d": "Month", "90d": "Quarter" };
const FACTS_UNFOLDED = 6;
const CAUSES = {
  "others moved": "Others moved on new facts of their own",
  retraining: "Retraining only: nothing new about either company",
  rescoring: "Scored again by the same model: nothing new about either company",
  "new model": "Another model now makes the list",
};
const MODEL_CAUSES = { retraining: "retraining alone", rescoring: "rescoring alone", "new model": "a new model" };

/** A fact ends with its date and origin in brackets. */
function factList(texts) {
  function item(text) {
    const [, said = text, date, origin = ""] = text.match(/^(.*) \((\d{4}-\d\d-\d\d); (.*)\)$/s) ?? [];
    return html`<li>${said} <small>${day(date)} · ${withCitations(origin)}</small></li>`;
  }
  const list = (some) => html`<ul class="reasons facts">${some.map(item)}</ul>`;
  const rest = texts.slice(FACTS_UNFOLDED);
  return [
    list(texts.slice(0, FACTS_UNFOLDED)),
    rest.length > 0 && html`<details><summary>${rest.length} more</summary>${list(rest)}</details>`,
  ];
}

function moves(rows, first) {
  const pair = (row) =>
    row.list === "buyers" ? pairAddress(row.other_id, row.company_id) : pairAddress(row.company_id, row.other_id);
  const list = (row) => (row.list === "buyers" ? "Buyer" : "Target");
  const change = (row) =>
    row.rank ? tag(`▲ ${list(row)} #${row.rank}`, "good") : tag(`▼ ${list(row)}, was #${row.previous_rank}`, "bad");
  const own = (row) => (row.cause === "new facts" ? row.facts.filter((fact) => !row.company_facts.includes(fact)) : []);
  const who = (row) => [
    row.other_id ? html`<a class="name" href=${pair(row)}>${row.other}</a>` : row.other,
    own(row).length
      ? factList(own(row).slice(0, 2))
      : html`<p class="reasons">${CAUSES[row.cause] ?? `Moved on the new facts about ${row.company}`}</p>`,
  ];
  const columns = [
    { key: "change", show: change },
    { key: "other", label: "Company, and why", show: who, wide: true },
  ];
  return table(
    rows.toSorted((a, b) => Number(!own(a).length) - Number(!own(b).length)),
    columns,
    { first },
  );
}

function companyChanges(rows) {
  const [{ company: name, company_id: id }] = rows;
  const group = (row) =>
    ["deals", "news"].includes(row.list) ? "events" : row.cause in MODEL_CAUSES ? "model" : "world";
  const { events = [], model = [], world = [] } = Object.groupBy(rows, group);
  const told = events.map((row) => row.facts[0]);
  const isTold = (fact) => told.includes(fact.replace(/; and [\d,]+ more\)$/, ")"));
  const news = [...told, ...rows.at(-1).company_facts.filter((fact) => !isTold(fact))];
  const cause = MODEL_CAUSES[model[0]?.cause];
  return html`<article key=${id}>
    <h3>${companyLink(name, id)} <small>${count(rows.length, "change")}</small></h3>
    ${news.length > 0 && html`<div class="callout">${factList(news)}</div>`}
    ${world.length > 0 && moves(world, 6)}
    ${model.length > 0 && html`<details><summary>${model.length} from ${cause}</summary>${moves(model, 40)}</details>`}
  </article>`;
}

function watchlistTable(rows) {
  const chance = (key, label, tone) => ({
    key,
    label,
    show: (row) => (row[key] == null ? percent(null) : meter(row[key], percent(row[key]), tone)),
  });
  const name = { key: "company", show: (row) => companyLink(row.company, row.company_id), wide: true };
  const unwatch = (row) =>
    html`<${WriteButton} class="export" aria-label="Unwatch ${row.company}" onClick=${() => write("watch", { names: [row.company_id], remove: true })}>×<//>`;
  return table(
    rows,
    [name, chance("buys", "Buys", "buy"), chance("bought", "Is bought", "sell"), actionColumn(unwatch)],
    { identify: (row) => row.company_id },
  );
}

function MarketCard({ title, operation, tone, top }) {
  const tools = html`<a class="quiet" href=${address(["market", operation])}>See all</a>`;
  return html`<${Card} title=${title} about="Within 12 months" tools=${tools} exported=${false} asked=${useAnswer(operation, { top })}>
    ${(rows) => chanceTable(rows, tone, { brief: true })}
  <//>`;
}

export function Changes({ query }) {
  const since = query.get("since") ?? "7d";
  const [watched, changed, anyone] = [useAnswer("watchlist"), useAnswer("changes", { since }), useAnswer("sources")];
  if (!watched.answer || !anyone.answer) return html`<${Unanswered} asked=${anyone.answer ? watched : anyone} />`;
  if (!rowsOf(anyone).length) return html`<${Welcome} />`;
  const isWatching = rowsOf(watched).length > 0;
  const top = isWatching ? 5 : 12;
  const changes = html`<${Card} title="Entered and left" about="Each watched company's deals, and its top ten buyers and targets" span=${12} asked=${changed}>
    ${(rows) => [...Map.groupBy(rows, (row) => row.company_id).values()].map(companyChanges)}
  <//>`;
  const markets = html`
    <${MarketCard} title="Next acquirers" operation="acquirers" tone="buy" top=${top} />
    <${MarketCard} title="Likely exits" operation="exits" tone="sell" top=${top} />`;
  const watchlist = html`<${Card} title="Watchlist" about="Chances within 12 months" asked=${watched}>${watchlistTable}<//>`;
  return html`
    <${Heading} title="What changed" about="Around the companies that you watch">
      <${IfWritable}><${CompanySearch} label="Watch a company" onChoose=${(company) => write("watch", { names: [company.company_id] })} /><//>
      <${Tabs} name="Period" choices=${SPANS} chosen=${since} href=${(span) => address([], { since: span })} />
    <//>
    ${isWatching ? html`<div class="sided">${changes}<div>${watchlist}${markets}</div></div>` : html`<${Grid}>${changes}${markets}<//>`}`;
}
