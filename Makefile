PYTHON ?= python$(shell cat .python-version)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test test-all lint messages

run: .venv/installed
	$(BIN)/skysite serve $(ARGS)

# Tests start many processes, and each would otherwise compile what it imports afresh.
test test-all: export PYTHONDONTWRITEBYTECODE :=
test: .venv/installed-dev
	$(BIN)/pytest --numprocesses=3 --maxschedchunk=1 -m "not long" $(ARGS)

test-all: .venv/installed-dev
	$(BIN)/pytest --numprocesses=3 --maxschedchunk=1
	$(BIN)/python -m tests.services $(BIN)/pytest --numprocesses=3 --maxschedchunk=1 -m "not once"

# These load the settings, which would otherwise open the real data folder.
lint messages: export SKYSITE_DATA_DIR := .venv/lint-data
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

# Run it after changing a text, and again after translating. It needs GNU gettext.
messages: .venv/installed-dev
	$(BIN)/python manage.py makemessages --locale zh_Hans --no-location --no-obsolete --no-wrap --ignore tests
	$(BIN)/python manage.py compilemessages --locale zh_Hans --ignore .venv

.venv/pyvenv.cfg:
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 14))" || { echo "Skysite needs Python 3.14. Name yours: make run PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --editable ".[all]"
	@echo > $@

.venv/installed-dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --no-compile --editable ".[dev]"
	@echo > .venv/installed
	@echo > $@
