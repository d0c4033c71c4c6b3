# The first of these that the pins cover builds the environment.
PYTHON ?= python3.14 python3
VENV := .venv
LOWEST := build/lowest
PYTEST := pytest --numprocesses auto --dist loadfile --no-loadscope-reorder
# DVC's stages call `python`, which must be this environment's.
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
PINS := requirements.txt requirements-extras.txt
INSTALL := $(VENV)/bin/python -m pip install --quiet $(addprefix --constraint ,$(PINS)) --editable
IS_COVERED := -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14))' 2>/dev/null
# An environment that another Python made, or whose Python is gone, is made anew.
IS_USABLE := $(shell test -e $(VENV)/bin/pip && $(VENV)/bin/python $(IS_COVERED) && echo yes)

.PHONY: demo repro test test-lowest lint docs pytest deep environment

demo: $(VENV)/installed
	rm -rf build/demo
	$(VENV)/bin/classicvision init build/demo --study digits
	cd build/demo && dvc repro

repro: $(VENV)/installed
	$(VENV)/bin/dvc repro

# Side by side, since the linters and Sphinx use one core.
test: $(VENV)/installed-dev
	$(MAKE) --jobs 2 pytest lint docs

lint: $(VENV)/installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

docs: $(VENV)/installed-dev
	$(VENV)/bin/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/docs

pytest: $(VENV)/installed-dev
	$(VENV)/bin/$(PYTEST)

# The same tests, with every direct dependency at its lower bound.
test-lowest: $(VENV)/installed
	$(VENV)/bin/python -m pip install --quiet uv
	$(VENV)/bin/uv venv --quiet --clear --seed --python $(VENV)/bin/python $(LOWEST)
	$(VENV)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[dev]'
	$(LOWEST)/bin/$(PYTEST)

deep: $(VENV)/installed-deep

# The old environment is taken off the PATH, so that it does not build its successor.
environment:
	@PATH="$${PATH#*:}"; \
	for python in $(PYTHON); do \
		if $$python $(IS_COVERED); then exec $$python -m venv --clear $(VENV); fi; \
	done; \
	echo "Python 3.14 is needed, and none of these is: $(PYTHON)." >&2; \
	echo "Install one, or name it: make PYTHON=/path/to/python" >&2; \
	exit 1

$(VENV)/installed: pyproject.toml $(PINS) $(if $(IS_USABLE),,environment)
	$(INSTALL) .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(INSTALL) '.[$*]'
	touch $@
