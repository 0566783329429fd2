PYTHON ?= python3
# Most modules of the dependencies are never imported, so Python compiles each only when it first is.
PIP_INSTALL = -m pip install --quiet --disable-pip-version-check --no-compile
INSTALL = .venv/bin/python $(PIP_INSTALL) --constraint constraints.txt --editable
# Many tests wait more than they compute, so it takes more workers than cores to keep two cores busy.
WORKERS ?= 5
PARALLEL = --numprocesses $(WORKERS) --dist loadgroup --no-loadscope-reorder
# The tests start over a hundred Python processes. Without cached bytecode, each would compile our source again.
unexport PYTHONDONTWRITEBYTECODE
# In each of them, NumPy would also start a thread for every core, which spins before it sleeps.
test test-lowest: export OPENBLAS_NUM_THREADS = 1

# These tests reach every dependency, and the parts of each whose internals we extend.
LOWEST_TESTS = tests/transports tests/cluster/test_broker.py tests/games/magcarp/test_move.py \
  tests/games/magcarp/test_against_scalar.py tests/hardening/test_bytes.py tests/hardening/test_wire_limits.py \
  tests/hardening/test_stopped_server.py tests/storage/test_both_databases.py tests/storage/test_migrations.py \
  tests/tools/test_scaffold.py tests/rl/test_small_games.py tests/games/magcarp/test_rl.py

.PHONY: run test test-lowest lint chaos bench

run: .venv/run.stamp
	@exec .venv/bin/gameserver serve $(ARGS)

test: .venv/dev.stamp tests/js/node_modules tests/specifications/node_modules
	.venv/bin/pytest $(PARALLEL) $(ARGS)

test-lowest: .venv/lowest.stamp tests/js/node_modules
	.venv/lowest/bin/pytest $(PARALLEL) $(or $(ARGS),$(LOWEST_TESTS))

chaos: .venv/dev.stamp
	.venv/bin/python -m tests.cluster.chaos $(ARGS)

bench: export PATH := $(CURDIR)/.venv/node/bin:$(PATH)
bench: .venv/dev.stamp
	@node -e 'process.exit(+(parseInt(process.versions.node) < 22))' 2>/dev/null \
	  || micromamba create --quiet --yes --prefix .venv/node --override-channels --channel conda-forge nodejs=22 \
	  || { echo "Colyseus needs Node.js 22. Install it, or micromamba to fetch it" >&2; exit 1; }
	@cd benchmarks/js && npm install --silent --no-package-lock --no-audit --no-fund
	@.venv/bin/python -m benchmarks $(ARGS)

lint: .venv/dev.stamp
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	PYTHONPATH=examples/blobs:examples/chess:examples/holdem:examples/werewolf .venv/bin/lint-imports

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | .venv/bin/python
	$(INSTALL) .
	@touch $@

.venv/dev.stamp: pyproject.toml constraints.txt | .venv/bin/python
	$(INSTALL) '.[dev]'
	@touch $@ .venv/run.stamp

# A second environment, with the lowest version of each dependency that pyproject.toml allows.
.venv/lowest.stamp: pyproject.toml constraints.txt .ci/lower_bounds.py | .venv/dev.stamp
	.venv/bin/python -m venv --clear .venv/lowest
	.venv/bin/python .ci/lower_bounds.py > .venv/lowest/constraints.txt
	.venv/lowest/bin/python $(PIP_INSTALL) --constraint .venv/lowest/constraints.txt \
	  --editable '.[cluster,rl]' chess hypothesis jsonschema pytest pytest-asyncio pytest-xdist PyYAML
	@touch $@

# Without npm, the tests that need the JavaScript client skip and say so.
tests/js/node_modules: tests/js/package.json
	@if command -v npm >/dev/null; then cd tests/js && npm install --no-package-lock --no-audit --no-fund && touch node_modules; fi

# AsyncAPI's validator. One of its dependencies has an install script that reports to its makers, so no script is run.
tests/specifications/node_modules: tests/specifications/package.json
	@if command -v npm >/dev/null; then cd tests/specifications \
	  && npm install --ignore-scripts --no-package-lock --no-audit --no-fund && touch node_modules; fi
