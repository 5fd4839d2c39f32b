# Each target sets up what it needs, in .venv and .tools.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/conda/bin:$(PATH)
BOOTSTRAP := .tools/bootstrap/bin

# For `images` and `up`. See docs/deployment.md.
ENGINE ?= docker
DEVICE ?= cpu
IMAGE_TAG ?= local
TORCH_BACKEND ?= $(filter cpu,$(DEVICE))
GPU_SUFFIX := $(if $(filter gpu,$(DEVICE)),-gpu)
BUILD = $(ENGINE) build $(BUILD_FLAGS) $(if $(BASE),--build-arg BASE=$(BASE))
image = $(if $(REGISTRY),$(REGISTRY)/)faceplate-$(1):$(IMAGE_TAG)

.PHONY: demo test test-deploy lint install protos constraints images minio-image up

demo: install
	.venv/bin/faceplate demo

test: install .tools/conda/installed examples/node/node_modules tests/deploy/node_modules
	scripts/system-packages browser
	.venv/bin/pytest --numprocesses 2 --dist loadfile

test-deploy: install .tools/deploy/installed
	scripts/system-packages containers
	PATH="$(CURDIR)/.tools/deploy/bin:$$PATH" scripts/test-deploy

images:
	$(BUILD) --file services/labeler/Dockerfile --tag $(call image,labeler) .
	$(BUILD) --file services/renderer/Dockerfile --tag $(call image,renderer)$(GPU_SUFFIX) .
	$(BUILD) --file services/detector/Dockerfile --tag $(call image,detector)$(GPU_SUFFIX) --build-arg DEVICE=$(DEVICE) .
	$(BUILD) --file services/trainer/Dockerfile --tag $(call image,trainer)$(GPU_SUFFIX) --build-arg DEVICE=$(DEVICE) \
	  --build-arg TORCH_BACKEND=$(TORCH_BACKEND) .

minio-image:
	$(BUILD) --file deploy/minio/Dockerfile --tag $(call image,minio) .

up: images minio-image
	IMAGE_TAG=$(IMAGE_TAG) deploy/compose/up $(DEVICE)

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
	$(BOOTSTRAP)/uv pip install --python .venv --compile-bytecode --constraint constraints.txt --group dev --editable ".[all]"
	touch $@

.tools/conda/installed: Makefile | $(BOOTSTRAP)/uv
	$(BOOTSTRAP)/python scripts/conda_install.py .tools/conda minio-server buf=1.66 grpcurl "nodejs>=22" \
	  etcd kubernetes-client=1.34 kubernetes-helm kubernetes-server=1.34
	touch $@

.tools/deploy/installed: Makefile | $(BOOTSTRAP)/uv
	$(BOOTSTRAP)/python scripts/conda_install.py .tools/deploy docker-compose prometheus
	touch $@

%/node_modules: %/package.json | .tools/conda/installed
	cd $* && npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@
