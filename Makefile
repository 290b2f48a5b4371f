PYTHON ?= python3
BIN := .venv/bin
# Tests often wait on other processes, so two workers share a core.
WORKERS ?= $(shell $(BIN)/python -c 'import os; print(min(8, 2 * (os.cpu_count() or 1)))')

.PHONY: demo check test test-all fuzz soak bench replay format docs snapshots
.NOTPARALLEL:

demo: .venv/.installed
	@$(BIN)/loop-tui demo

# The quick loop: lint, types, import rules, and the tests that start no process, which include the manual's.
check: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal tests/unit

# What CI runs for each change. CONTRIBUTING.md says which tests are long.
test: check
	$(BIN)/pytest -n $(WORKERS) --dist worksteal --ignore tests/unit -m 'not long'

test-all: check
	$(BIN)/pytest -n $(WORKERS) --dist worksteal --ignore tests/unit

# CPU seconds for each of the two passes. Without atheris, which has wheels for few systems, no coverage guides them.
FUZZ_SECONDS ?= 300
fuzz: .venv/.installed-dev
	-$(BIN)/pip install --quiet --disable-pip-version-check --only-binary atheris -e '.[fuzz]'
	status=0; for how in mutate stretch; do \
		$(BIN)/python -m tests.fuzz $$how --seconds $(FUZZ_SECONDS) || status=1; done; exit $$status

soak: .venv/.installed-dev
	$(BIN)/python -m tests.faults 0-999 --prove --cores 3 --runs 2000

# The program is installed anew each time, as a user would have it. Example: make bench PEERS=1 ROWS="idle stream"
bench:
	@test -x .bench/venv/bin/pip || $(PYTHON) -m venv .bench/venv
	@.bench/venv/bin/pip install --quiet --disable-pip-version-check .
	@.bench/venv/bin/python -m benchmarks $(if $(PEERS),--peers .bench/peers) $(ROWS)

# What the weakened_tests gate would hold. Example: make replay REPO=../shop ARGS="--check 'pytest -q' --commits 20"
replay: .venv/.installed
	@$(BIN)/python -m benchmarks.replay $(REPO) $(ARGS)

format: .venv/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# The parts of docs/reference/ that the code declares.
docs: .venv/.installed-dev
	$(BIN)/python -m tests.support.reference_pages

snapshots: .venv/.installed-dev
	$(BIN)/pytest tests/integration/tui/test_snapshots.py --snapshot-update

# The target is pip, because a venv that failed half-way already has a python.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "loop-tui needs Python 3.11 or newer, but '$(PYTHON) -V' says: $$($(PYTHON) -V 2>&1)" >&2; \
		echo "Name another one, for example: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; \
		exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -e .
	@$(BIN)/python -m compileall -q lanes runners themes tui widgets  # as pip does for all but an editable install
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[dev]'
	@touch $@ .venv/.installed
