PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PIP := "$(BIN)/python" -m pip --quiet
TIMING := --benchmark-quiet --benchmark-min-time=0.0001 --benchmark-max-time=0.1 --benchmark-min-rounds=3
NATIVE := CMakeLists.txt $(shell find csrc src -name '*.[ch]' -o -name '*.pxd' -o -name '*.pyx' -o -name '*.txt')

.PHONY: demo test install lint docs bench test-obp bench-obp obp-environment

demo: $(VENV)/.built $(VENV)/.demo
	"$(BIN)/banditcore" compare --problem linear misspecified trap
	"$(BIN)/banditcore" compare --data "$(VENV)/demo/plotnine/data/diamonds.csv" --label cut --seeds 2

test: install
	"$(BIN)/pytest" -n auto --dist worksteal

install: $(VENV)/.built $(VENV)/.dev

lint: install
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache
	"$(BIN)/python" tools/check_includes.py
	"$(BIN)/clang-format" --dry-run --Werror $(shell find csrc -name '*.[ch]') tests/native/*.c

# obp needs PyTorch, so it has an environment of its own.
test-obp: obp-environment
	$(VENV)-obp/bin/pytest tests/compat/against_obp.py

bench-obp: obp-environment
	$(VENV)-obp/bin/pytest bench/compat -k Obp $(TIMING) --benchmark-json=$(VENV)/bench-obp.json

obp-environment:
	$(MAKE) VENV=$(VENV)-obp $(VENV)-obp/.built $(VENV)-obp/.obp

# obp pins a Python and dependencies that are older than ours, yet runs on the newer ones.
$(VENV)/.obp: $(VENV)/.tools
	$(PIP) install --group obp
	$(PIP) install --no-deps --ignore-requires-python obp==0.5.7
	touch $@

docs: $(VENV)/.built
	$(PIP) install --group docs
	"$(BIN)/mkdocs" build --strict

bench: install
	"$(BIN)/python" bench/report.py $(TIMING) $(if $(PARTS),--parts $(PARTS)) \
		--earlier $$(find "$(VENV)" -maxdepth 1 -name bench-obp.json)

$(VENV)/.tools: pyproject.toml
	test -d "$(VENV)" || $(PYTHON) -m venv "$(VENV)"
	$(PIP) install "pip>=25.1"
	$(PIP) install --group build
	touch $@

$(VENV)/.built: $(VENV)/.tools $(NATIVE)
	PATH="$(BIN):$$PATH" $(PIP) install --no-build-isolation --editable . \
		-Cbuild-dir="$(abspath $(VENV))/build" $(BUILD_FLAGS)
	touch $@

# Only for its copy of ggplot2's table of 53,940 diamonds.
$(VENV)/.demo: $(VENV)/.tools
	$(PIP) install --no-deps --upgrade --target "$(VENV)/demo" plotnine==0.15.9
	touch $@

$(VENV)/.dev: $(VENV)/.tools
	$(PIP) install --group dev
	touch $@
