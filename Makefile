PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
MINUTES ?= 2
RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: install demo test benchmark soak check-install notebooks

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade pip
	$(PIP) --editable '.[train,cluster,notebooks]' --group test
	touch $@

demo: install
	$(BIN)/chinchon-train ppo --minutes $(MINUTES) --out $(RUN)
	$(BIN)/chinchon duel $(RUN)/policy.onnx greedy --matches 4000

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist worksteal

benchmark: install
	$(PIP) --group benchmark
	$(BIN)/python benchmarks/speed.py

soak: install
	$(BIN)/python scripts/soak.py $(if $(DECISIONS),--decisions $(DECISIONS))

check-install: install
	$(BIN)/python scripts/check_install.py wheel

notebooks: install
	PATH="$(abspath $(BIN)):$$PATH" jupyter execute --inplace notebooks/*.ipynb
