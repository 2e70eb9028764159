# dealgraph on a Neo4j server. See docs/serving.md.
services:
  neo4j:
    image: neo4j:5.26
    restart: unless-stopped
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to 8 or more characters}"
      NEO4J_server_memory_heap_max__size: 2G
      # It should hold the store's files. The image's default is 512M.
      NEO4J_server_memory_pagecache_size: "${DEALGRAPH_PAGE_CACHE:-2G}"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--spider", "http://localhost:7474"]
      interval: 5s
      retries: 24

  dealgraph:
    build: .
    init: true
    restart: unless-stopped
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: "${NEO4J_PASSWORD}"
      # Not required here, so that `neo4j` can be started alone; without it the server says why it will not start.
      DEALGRAPH_TOKEN: "${DEALGRAPH_TOKEN:-}"
    ports:
      - 127.0.0.1:8750:8750
    volumes:
      - workspace:/workspace
      - "${DEALGRAPH_INBOX:-./inbox}:/workspace/inbox:ro"
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8750/api/health')"]
      interval: 5s
      start_period: 2m

volumes:
  neo4j-data:
  workspace:
