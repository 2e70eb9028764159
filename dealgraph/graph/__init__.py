"""All Cypher and the driver: schema, writes, snapshot, queries and the embedded engine."""
