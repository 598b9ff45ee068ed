PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reports dist test-wheel install lightning clean

demo: install
	$(BIN)/spkid bench --out results/demo --overwrite

test: install
	$(BIN)/python -m compileall -q spkid solvers
	OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The published studies, or those that STUDIES names. They read their corpora from data/.
reports: lightning
	test -e data || ln -s "$$(cd "$${SPKID_DATA:?name the folder of the corpora}" && pwd)" data
	$(BIN)/python reports/build.py $(STUDIES)

# The source archive, and the wheel that is built from it.
dist: install
	$(BIN)/uv build --quiet --clear

test-wheel: dist
	PYTHON=$(PYTHON) tests/install/check.sh dist/*.whl

install: .venv/installed

# The optional peer solvers: Python 3.11 and a C++ compiler.
lightning: install
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[lightning]'

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable . --group dev
	touch $@

# Forget the compiled kernels.
clean:
	find spkid solvers -name '*.nb[ic]' -delete
