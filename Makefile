# Each target sets up what it needs, in .venv and .tools.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/conda/bin:$(PATH)
BOOTSTRAP := .tools/bootstrap/bin

.PHONY: demo test lint install protos constraints

demo: install
	.venv/bin/faceplate demo

test: install .tools/conda/installed examples/node/node_modules
	scripts/system-packages browser
	.venv/bin/pytest

lint: install .tools/conda/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	.tools/conda/bin/buf lint
	.tools/conda/bin/buf format --diff --exit-code
	scripts/generate-protos --check

install: .venv/installed
	scripts/system-packages blender

protos: install
	scripts/generate-protos

constraints: $(BOOTSTRAP)/uv
	$(BOOTSTRAP)/uv pip compile --quiet --python-version 3.11 --extra all --group dev --no-header --no-annotate \
	  pyproject.toml --output-file constraints.txt

$(BOOTSTRAP)/uv:
	$(PYTHON) -c "import ensurepip" 2>/dev/null || scripts/system-packages venv
	$(PYTHON) -m venv .tools/bootstrap
	$(BOOTSTRAP)/pip install --quiet uv==0.14.0 py-rattler==0.30.0

# The pinned bpy exists only for Python 3.11. A machine without one gets conda-forge's.
.venv/pyvenv.cfg: | $(BOOTSTRAP)/uv
	$(BOOTSTRAP)/uv venv --quiet --no-python-downloads --python 3.11 2>/dev/null || { \
	  $(BOOTSTRAP)/python scripts/conda_install.py .tools/python python=3.11 && \
	  $(BOOTSTRAP)/uv venv --quiet --python .tools/python/bin/python; }

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg $(BOOTSTRAP)/uv
	$(BOOTSTRAP)/uv pip install --python .venv --constraint constraints.txt --group dev --editable ".[all]"
	touch $@

.tools/conda/installed: Makefile | $(BOOTSTRAP)/uv
	$(BOOTSTRAP)/python scripts/conda_install.py .tools/conda minio-server buf=1.66 grpcurl "nodejs>=20"
	touch $@

examples/node/node_modules: examples/node/package.json | .tools/conda/installed
	cd examples/node && npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@
