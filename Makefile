PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test test-slow check bench papers

run: $(READY)
	$(BIN)/pacviz serve $(ARGS)

test: $(READY)
	$(BIN)/python -m pytest -n 2 --dist worksteal $(ARGS)

# What is too long for every change: default-size runs, and the exhaustive tests of faults.
test-slow: $(READY)
	$(BIN)/python -m pytest -m slow $(ARGS)

# The last line lints the JavaScript. Nothing else needs Node.
check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.11 lint --error-on-warnings

bench: $(READY)
	for name in waiting training measuring certifying app static exploring reading memory classroom; do $(BIN)/python -m benchmarks.$$name || exit 1; done

# The results that the Sweeps page opens with.
papers: $(READY)
	for name in vae-table-1 vae-table-2 gan-figure-1 gan-figure-2; do \
	  $(BIN)/pacviz reproduce $$name --fresh --json > $$name.part && mv $$name.part assets/papers/$$name.json || exit 1; \
	done

$(READY): requirements.txt pyproject.toml
	@$(if $(wildcard $(BIN)/pip),$(BIN)/python,$(PYTHON)) scripts/check_platform.py
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@
