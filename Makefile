PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Written last, so that an interrupted installation is done again.
INSTALLED := $(VENV)/.installed

.PHONY: test demo lint

# Some tests start processes, which would each compile PyTorch's sources if no bytecode were kept.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

demo: $(INSTALLED)
	$(BIN)/shapecorr match assets/body_a.ply assets/body_b.ply -o demo/map.npz

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy shapecorr
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --no-compile -c constraints.txt -e ".[all,dev]"
	touch $@
