PYTHON ?= python3
BIN := .venv/bin
MODEL := en_core_web_sm
# Some of the pinned versions have no wheels for Python 3.15. `make CONSTRAINTS=` installs the newest versions anywhere.
CONSTRAINTS ?= $(shell $(PYTHON) -c "import sys; print('constraints.txt' if sys.version_info < (3, 15) else '')")
INSTALL = $(BIN)/pip install --quiet $(addprefix --constraint ,$(CONSTRAINTS))
# Each process has an engine of its own, but two cannot share a given server. Idle threads must not spin beside them.
PYTEST = OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses $(if $(DEALGRAPH_TEST_NEO4J),0,2) \
	--dist loadgroup --no-loadscope-reorder
# The tests start hundreds of commands, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-neo4j neo4j-jars faults constraints wheel lint accuracy bench scale hub-models download-model conda-model

demo: .venv/model
	$(BIN)/dealgraph demo

# One thread costs less on small tables. `make test-neo4j` runs the same code on several.
test: .venv/model
	POLARS_MAX_THREADS=1 $(PYTEST) $(TESTS)

# It needs Maven, and Java 17 or later. Releases from 2025 need Java 21.
test-neo4j: .venv/model neo4j-jars
	$(PYTEST) $(TESTS) --neo4j $(NEO4J_VERSION)

neo4j-jars: .venv/installed
	$(BIN)/python tests/neo4j_server.py $(NEO4J_VERSION)

faults: .venv/model
	POLARS_MAX_THREADS=1 $(PYTEST) tests/faults -m "long or not long"

# This pins the newest versions that fit pyproject.toml, for every platform at once.
constraints:
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet --upgrade uv
	.tools/uv/bin/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --upgrade \
		--no-annotate --custom-compile-command "make constraints" --quiet --output-file constraints.txt

wheel: .venv/installed
	$(BIN)/python .ci/check-wheel

lint: .venv/installed node_modules/.package-lock.json
	npm run --silent lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

accuracy: .venv/model
	$(BIN)/python benchmarks/accuracy.py

bench: .venv/model
	$(INSTALL) --editable '.[bench]'
	set -e; for script in benchmarks/bench_*.py; do $(BIN)/python $$script; done

scale: .venv/model
	$(BIN)/python benchmarks/scale.py

node_modules/.package-lock.json: package-lock.json
	npm ci --silent

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[dev]'
	touch $@

# conda-forge has spaCy's model. Without micromamba, spaCy fetches it from GitHub.
.venv/model: .venv/installed
	$(BIN)/pip show --quiet $(MODEL) 2>/dev/null || $(MAKE) conda-model || $(MAKE) download-model
	$(MAKE) hub-models || echo "The models on Hugging Face could not be downloaded. Each is tried again when first needed."
	touch $@

# After this, nothing needs the network.
hub-models:
	$(BIN)/hf download --quiet sentence-transformers/all-MiniLM-L6-v2 tokenizer.json model.safetensors >/dev/null
	$(BIN)/hf download --quiet dslim/distilbert-NER config.json tokenizer.json model.safetensors >/dev/null

download-model:
	@# `spacy download` has no timeout of its own.
	$(BIN)/python -c "import httpx, spacy.about as a; httpx.head(a.__compatibility__, timeout=10)" 2>/dev/null
	$(BIN)/python -m spacy download $(MODEL)

conda-model:
	@command -v micromamba >/dev/null || { echo "No micromamba, so $(MODEL) comes from GitHub. docs/text.md has other ways."; exit 1; }
	rm -rf .venv/conda
	micromamba create --quiet --yes --no-deps --prefix "$(CURDIR)/.venv/conda" --channel conda-forge \
		"spacy-model-$(MODEL)=3.8"
	find .venv/conda -maxdepth 4 -name '$(MODEL)*' -type d -prune -exec cp -RL {} .venv/lib/python*/site-packages \;
	rm -rf .venv/conda
