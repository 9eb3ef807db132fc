PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
JOBS ?= 2
TORCH ?= small

.PHONY: run test lint bench browser

run: $(VENV)/.installed
	$(BIN)/wardlens serve --sample

test: $(VENV)/.installed-dev browser
	$(BIN)/python -m compileall -q dashboard engine db  # the tests start hundreds of processes
	$(BIN)/pytest -n $(JOBS) $(if $(ALL),,-m 'not slow')

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings  # the JavaScript. It needs Node.js

# Every figure in the docs, in a few hours: make bench DATA=folder [ONLY="speed scale"]
bench: $(VENV)/.installed-dev browser
	@test -d "$(DATA)" || { echo "Name the folder of public data: make bench DATA=folder"; exit 1; }
	$(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

# The tests take the Chromium on PATH. Debian packages one; elsewhere Playwright brings its own.
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
browser: $(VENV)/.installed-dev
	@command -v chromium >/dev/null || \
	if grep -qs '^ID=debian' /etc/os-release; then \
		$(SUDO) apt-get update && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y chromium; \
	else \
		$(BIN)/playwright install --with-deps chromium; \
	fi

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Wardlens needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.torch: | $(BIN)/pip
	$(if $(filter usual,$(TORCH)),,$(BIN)/python tools/cpu_torch.py)
	touch $@

$(VENV)/.installed: pyproject.toml | $(VENV)/.torch
	$(BIN)/pip install -e .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(VENV)/.torch
	$(BIN)/pip install -e '.[dev]'
	touch $@ $(VENV)/.installed
