# Each target sets up what it needs in .venv. ARGS is passed on: make run ARGS="--port 9000"
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist worksteal
# The tests start hundreds of processes, and each would otherwise compile the whole project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run test test-all lint bench faults machine wheel

install: .venv/installed

run: .venv/installed
	$(BIN)/blindreview serve $(ARGS)

test: .venv/installed-dev
	$(PYTEST) -m "not slow" $(ARGS)

# Every test once: `wheel` runs the one file that is ignored here. ARGS narrows the run, and leaves out the wheel.
test-all: .venv/installed-dev $(if $(ARGS),,wheel)
	$(PYTEST) $(if $(ARGS),$(ARGS),--ignore tests/release/test_installed.py)

# The checks load the settings, so they get a data folder of their own.
lint: export BLINDREVIEW_DATA := $(CURDIR)/.venv/lint-data
lint: export DATABASE_URL :=
lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

faults: .venv/installed-dev
	FAULT_ROUNDS=20 $(BIN)/python -m pytest --verbose -rP tests/faults $(ARGS)

# The state machine's long mode: make machine MINUTES=60. TEST_DATABASE=postgresql runs it there.
MINUTES ?= 15
machine: .venv/installed-dev
	MACHINE_MINUTES=$(MINUTES) $(BIN)/python -m pytest -rP --show-capture=stdout tests/machine -k any_order $(ARGS)

# Builds the wheel and the client's into dist/, installs them outside the checkout, and runs the main job there.
wheel: .venv/installed-dev
	rm -rf dist
	$(PIP) wheel --no-deps --wheel-dir dist . ./client
	set -e; site=$$(mktemp -d); trap 'rm -rf "$$site"' EXIT; \
	$(PYTHON) -m venv --without-pip "$$site"; \
	$(PIP) --python "$$site/bin/python" install --no-compile --constraint requirements.txt dist/*.whl; \
	TEST_COMMAND="$$site/bin/blindreview" $(BIN)/python -m pytest tests/release/test_installed.py $(ARGS)

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	@echo "Installing into .venv. The first time takes a minute or two."
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) install --requirement requirements.txt
	$(PIP) install --no-deps --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(PIP) install --requirement requirements-dev.txt
	@touch $@
