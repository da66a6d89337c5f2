PYTHON ?= python3
BIN := .venv/bin
# One thread each, or two test processes would spin waiting for each other's cores. The tests start many
# processes, and each would compile the source again if bytecode were switched off.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2

.PHONY: run test test-fast install label-studio peers

run: install
	$(BIN)/highlights app

test: install
	$(BIN)/python -m scripts.browser
	$(BIN)/python -m scripts.office
	$(BIN)/python -m scripts.nginx
	$(BIN)/python scripts/label_studio.py --install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST) --dist loadgroup

# No browser, no Label Studio, no download.
test-fast: install
	$(PYTEST) -m "not slow"

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) scripts/install.py .venv --editable '.[hub,paraphrases,retrieval,risk,ray,dev]'
	touch $@

label-studio:
	$(PYTHON) scripts/label_studio.py

# The tools that benchmarks/ compares with, kept apart from ours.
peers:
	$(PYTHON) scripts/install.py .venv-peers pyhighlights==0.14.0 datasketch semhash "cleanlab[datalab]==2.9.0" scikit-learn
