PYTHON ?= python3
INSTALL = .venv/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: run test lint chaos

run: .venv/run.stamp
	@exec .venv/bin/gameserver serve $(ARGS)

test: .venv/dev.stamp tests/js/node_modules
	.venv/bin/pytest $(ARGS)

chaos: .venv/dev.stamp
	.venv/bin/python -m tests.cluster.chaos $(ARGS)

lint: .venv/dev.stamp
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | .venv/bin/python
	$(INSTALL) .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | .venv/bin/python
	$(INSTALL) '.[dev]'
	@touch $@ .venv/run.stamp

# Without npm, the tests that need the JavaScript client skip and say so.
tests/js/node_modules: tests/js/package.json
	@if command -v npm >/dev/null; then cd tests/js && npm install --no-package-lock --no-audit --no-fund && touch node_modules; fi
