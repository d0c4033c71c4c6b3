PYTHON ?= python3
VENV := .venv
# DVC's stages call `python`, which must be this environment's.
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
PINS := requirements.txt requirements-extras.txt
INSTALL := $(VENV)/bin/python -m pip install --quiet $(addprefix --constraint ,$(PINS)) --editable

.PHONY: demo repro test deep

demo: $(VENV)/installed
	rm -rf build/demo
	$(VENV)/bin/classicvision init build/demo --study digits
	cd build/demo && dvc repro

repro: $(VENV)/installed
	$(VENV)/bin/dvc repro

test: $(VENV)/installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/pytest --numprocesses auto --dist loadfile

deep: $(VENV)/installed-deep

$(VENV)/installed: pyproject.toml $(PINS)
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(INSTALL) '.[$*]'
	touch $@
