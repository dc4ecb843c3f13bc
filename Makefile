PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/bin
# Written last, so that an interrupted installation is done again.
INSTALLED := $(VENV)/.installed

.PHONY: test test-lowest test-newest demo lint

# Some tests start processes, which would each compile PyTorch's sources if no bytecode were kept.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
		$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# Each in an environment of its own: the oldest versions that pyproject.toml allows, and the newest.
test-lowest:
	mkdir -p .venv-lowest
	$(PYTHON) tools/lowest_versions.py >.venv-lowest/constraints.txt
	$(MAKE) test VENV=.venv-lowest CONSTRAINTS=.venv-lowest/constraints.txt

test-newest:
	rm -rf .venv-newest
	$(MAKE) test VENV=.venv-newest CONSTRAINTS=/dev/null

demo: $(INSTALLED)
	$(BIN)/shapecorr match assets/body_a.ply assets/body_b.ply -o demo/map.npz

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy shapecorr
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml $(CONSTRAINTS)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --no-compile -c $(CONSTRAINTS) -e ".[all,dev]"
	touch $@
