PYTHON ?= python3
BIN := .venv/bin
MODEL := en_core_web_sm

.PHONY: demo test lint bench download-model conda-model

demo: .venv/model
	$(BIN)/dealgraph demo

test: .venv/model
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/model
	$(BIN)/pip install --quiet --editable '.[bench]'
	set -e; for script in benchmarks/bench_*.py; do $(BIN)/python $$script; done

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# spaCy fetches its model from GitHub. Where that is out of reach, conda-forge has the same package.
.venv/model: .venv/installed
	$(BIN)/pip show --quiet $(MODEL) 2>/dev/null || $(MAKE) download-model || $(MAKE) conda-model
	touch $@

download-model:
	@# `spacy download` has no timeout of its own.
	$(BIN)/python -c "import httpx, spacy.about as a; httpx.head(a.__compatibility__, timeout=10)" 2>/dev/null
	$(BIN)/python -m spacy download $(MODEL)

conda-model:
	@command -v micromamba >/dev/null || { echo "Cannot fetch $(MODEL). See docs/text.md for other ways."; exit 1; }
	rm -rf .venv/conda
	micromamba create --quiet --yes --no-deps --prefix "$(CURDIR)/.venv/conda" --channel conda-forge \
		"spacy-model-$(MODEL)=3.8"
	find .venv/conda -maxdepth 4 -name '$(MODEL)*' -type d -prune -exec cp -RL {} .venv/lib/python*/site-packages \;
	rm -rf .venv/conda
