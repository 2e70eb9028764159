// Checks every statement in a DEALGRAPH_QUERY_LOG with Neo4j's own linter, as Cypher 5 and as Cypher 25.
const { readFileSync } = require("node:fs");
const { lintCypherQuery } = require("@neo4j-cypher/language-support");

const ERROR = 1;

function errors(statement, defaultLanguage) {
  const names = [...statement.matchAll(/\$(\w+)/g)].map((match) => [match[1], null]);
  const schema = { defaultLanguage, parameters: Object.fromEntries(names) };
  return lintCypherQuery(statement, schema).diagnostics.filter((found) => found.severity === ERROR);
}

const lines = new Set(readFileSync(process.argv[2], "utf8").trim().split("\n"));
let failed = 0;
for (const language of ["CYPHER 5", "CYPHER 25"]) {
  if (errors("MATCH (a) RETURN b", language).length === 0) throw new Error("The linter misses an unbound variable");
  for (const statement of [...lines].map((line) => JSON.parse(line))) {
    for (const { message } of errors(statement, language)) {
      console.error(`${language}: ${message}\n  ${statement}`);
      failed += 1;
    }
  }
}
console.log(`Cypher: ${lines.size} distinct statements, ${failed} errors`);
process.exit(failed ? 1 : 0);
