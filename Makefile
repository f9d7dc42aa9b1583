# The steps are in scripts/tasks.py, which also runs where there is no make.
VENV ?= .venv
# An environment that the tasks made keeps its Python until PYTHON names another.
PYTHON ?= $(if $(and $(wildcard $(VENV)/made-by-chinchon-env),$(realpath $(VENV)/bin/python)),$(VENV)/bin/python,python3)

option = $(if $(2),--$(1) "$(2)")
TASK = @exec $(PYTHON) scripts/tasks.py $@ --venv $(VENV) \
	$(call option,torch-index,$(TORCH_INDEX)) $(call option,minutes,$(MINUTES)) $(call option,decisions,$(DECISIONS))

.PHONY: install demo test test-slow bounds soak benchmark reference notebooks check-install check-pins pins

install: ; $(TASK)
demo: ; $(TASK)
test: ; $(TASK)
test-slow: ; $(TASK)
bounds: ; $(TASK)
soak: ; $(TASK)
benchmark: ; $(TASK)
reference: ; $(TASK)
notebooks: ; $(TASK)
check-install: ; $(TASK)
check-pins: ; $(TASK)
pins: ; $(TASK)
