PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test bounds browser

run: .venv/app-installed
	$(BIN)/occam

test: .venv/tests-installed browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# The engine's tests on kernels compiled afresh with bounds checking.
bounds: .venv/tests-installed
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$$(mktemp -d) $(BIN)/pytest tests/sequences tests/motifs tests/manifolds

# A Chromium from PATH, else Debian's, else Playwright's.
SUDO := $(if $(filter 0,$(shell id -u)),,sudo -n)
browser: .venv/tests-installed
	@command -v chromium || command -v chromium-browser \
		|| { test -f /etc/debian_version && $(SUDO) apt-get update -q && $(SUDO) apt-get install -y -q chromium; } \
		|| $(BIN)/playwright install chromium

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/app-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	@touch $@

.venv/tests-installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable ".[test]"
	@touch $@ .venv/app-installed
