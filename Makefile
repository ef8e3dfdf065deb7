# docs/install.md describes the targets and their settings.

PREFIX ?= $(HOME)/.local
PORT ?= 8000
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)
GOLANGCI_LINT ?= .deps/lint/bin/golangci-lint
MUJOCO_MCP_TEST_PYTHON ?= $(CURDIR)/.deps/python/bin/python
MUJOCO_MCP_TEST_CONTROLLERS ?= $(CURDIR)/.deps/controllers/bin/python
MUJOCO_MCP_TEST_TORCH ?= $(CURDIR)/.deps/torch/bin/python
MUJOCO_MCP_TEST_OPTUNA ?= $(CURDIR)/.deps/optuna/bin/python
MUJOCO_MCP_TEST_MUJOCOS ?= $(CURDIR)/.deps
MUJOCO_MCP_TEST_NODE ?= $(CURDIR)/.deps/node
TESTS ?= ./...
RACE ?=
SHORT ?= -short

VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' replay/record/build.go)
RELEASE = mujoco-mcp-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
TREE = dist/$(RELEASE)
ON_MAC = $(filter Darwin,$(shell uname -s))
ORIGIN = $(if $(ON_MAC),@executable_path,$$ORIGIN)
LIBRARY_SUFFIX = $(if $(ON_MAC),dylib,so)
RELEASE_FLAGS = -trimpath -ldflags '-s -r=$(ORIGIN)/../lib'
CONDA_CREATE = "$(CONDA)" create --yes --quiet --override-channels --channel conda-forge --prefix
# The number changes with the list of packages, so that an older environment is made again.
PYTHON_READY = .deps/python/ready-2

# The tests that need Python or Node are skipped until the target that installs it has run.
TEST_PYTHON = $(foreach setting,$(addprefix MUJOCO_MCP_TEST_,PYTHON CONTROLLERS TORCH OPTUNA),$(setting)="$$(command -v "$($(setting))")") \
	MUJOCO_MCP_TEST_MUJOCOS="$(MUJOCO_MCP_TEST_MUJOCOS)"
TEST_NODE = $(if $(shell ls "$(MUJOCO_MCP_TEST_NODE)/node_modules" 2>/dev/null),MUJOCO_MCP_TEST_NODE="$(MUJOCO_MCP_TEST_NODE)" $(NODE_FIRST))
SKIPS = $(CURDIR)/bin/test/skipped.txt
NODE_FIRST = PATH="$(CURDIR)/.deps/node/runtime/bin:$$PATH"

# Where conda-forge supplied MuJoCo, the X11 and OpenGL headers and libraries lie beside it.
WINDOW_PATHS = C_INCLUDE_PATH="$(CURDIR)/.deps/mujoco/include" LIBRARY_PATH="$(CURDIR)/.deps/mujoco/lib"

# deadcode does not see the calls that C makes to Go.
CALLED_FROM_C = $(shell grep -rh --include='*.go' '^//export ' engine viewer | cut -d' ' -f2 | paste -sd'|' -)

export CGO_ENABLED = 1

# programs builds both programs into the folder $(1), with the tags $(2) and the flags $(3).
define programs
	go build -tags '$(2)' $(3) -o $(1)/ ./cmd/mujoco-mcp
	@$(WINDOW_PATHS) go build -tags 'window $(2)' $(3) -o $(1)/ ./cmd/mujoco-mcp-viewer 2>.deps/viewer.log || { \
		rm -f $(1)/mujoco-mcp-viewer; \
		echo "The viewer's window was not built (see .deps/viewer.log); all else works without it."; \
		echo "It needs $(if $(ON_MAC),Apple's SDK: xcode-select --install,the X11 and OpenGL headers: apt-get install xorg-dev libgl-dev on Debian)"; }
endef

# environment makes .deps/$(1) once, of conda-forge's packages $(2), or without conda, of pip's $(3).
environment = [ -e .deps/$(1)/ready ] || { rm -rf .deps/$(1) && $(if $(CONDA),$(CONDA_CREATE) "$(CURDIR)/.deps/$(1)" $(2), \
	python3 -m venv .deps/$(1) && .deps/$(1)/bin/pip install --quiet $(3)) && touch .deps/$(1)/ready; }

.PHONY: build demo server-headless test torture slurm bench lint check-darwin docs install uninstall dist clean mujoco python controllers torch optuna mujocos node zig linter release-tree

build: mujoco
	$(call programs,bin)

demo: build
	bin/mujoco-mcp demo

server-headless: build
	bin/mujoco-mcp --transport streamable-http --port $(PORT)

test: mujoco
	$(call programs,bin/test,,$(RACE))
	@rm -f "$(SKIPS)"
	$(TEST_PYTHON) $(TEST_NODE) MUJOCO_MCP_TEST_SKIPS="$(SKIPS)" MUJOCO_MCP_TEST_BINARY="$(CURDIR)/bin/test/mujoco-mcp" \
		go test $(RACE) $(SHORT) -vet=off -ldflags=-w -count=1 $(TEST_FLAGS) $(TESTS)
	@[ ! -s "$(SKIPS)" ] || { echo "Skipped tests, by what they need:"; sort "$(SKIPS)" | uniq -c; }

torture:
	MUJOCO_MCP_TORTURE=1 $(MAKE) test SHORT= TEST_FLAGS='-timeout 3h $(TEST_FLAGS)'

# For the torture test of the sbatch script. It needs root, and where there is an init system, Debian starts the daemons.
slurm:
	apt-get install -y --no-install-recommends slurmctld slurmd slurm-client munge iproute2

bench: build python mujocos controllers optuna
	$(TEST_PYTHON) go run ./tests/bench $(BENCH_FLAGS)

lint: mujoco linter controllers
	.deps/controllers/bin/ruff check --quiet
	.deps/controllers/bin/mypy --strict --cache-dir .deps/mypy engine/cpython/worker.py docs/noise.py
	.deps/controllers/bin/mypy --strict --cache-dir .deps/mypy --ignore-missing-imports replay/recording/python
	@unformatted=$$(gofmt -l */); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	$(WINDOW_PATHS) go vet -tags window ./...
	$(WINDOW_PATHS) "$(GOLANGCI_LINT)" run
	@export $(WINDOW_PATHS); unreached=$$(go tool deadcode -tags window ./cmd/... && go run ./tests/unusedmethods ./cmd/...) || exit 1; \
		! echo "$$unreached" | grep . | grep -vwE '$(CALLED_FROM_C)' || { echo "Only tests reach that code, or nothing does."; exit 1; }

# Nothing runs the result, so nothing is optimised. The window is left out, since GLFW needs Apple's SDK.
check-darwin: ORIGIN = @executable_path
check-darwin: DARWIN_GO = GOOS=darwin GOARCH=arm64 CC='"$(CURDIR)/bin/darwin/cc"' CGO_CFLAGS=-O0 GOFLAGS="'-gcflags=all=-N -l -dwarf=false'" go
check-darwin: mujoco zig
	cmd/darwin-cc.sh "$(CURDIR)/.deps" "$(CURDIR)/bin/darwin"
	$(DARWIN_GO) build -tags relocatable $(RELEASE_FLAGS) -o bin/darwin/ ./cmd/mujoco-mcp
	$(DARWIN_GO) vet -tags relocatable $(RELEASE_FLAGS) ./...

docs: mujoco
	go test ./tests/project -run ReferenceIsCurrent -update

install: release-tree
	PREFIX="$(PREFIX)" DESTDIR="$(DESTDIR)" $(TREE)/install.sh

uninstall:
	PREFIX="$(PREFIX)" DESTDIR="$(DESTDIR)" ./install.sh --uninstall

dist: release-tree
	@test -x $(TREE)/bin/mujoco-mcp-viewer || { echo "A release must have the viewer."; exit 1; }
	tar -czf $(TREE).tar.gz -C dist $(RELEASE)
	cmd/bundle.sh $(TREE) $(VERSION) $(shell go env GOOS)
	@echo "Wrote $(TREE).tar.gz, $(TREE).mcpb and dist/server.json"

clean:
	rm -rf bin dist .deps engine/mujoco/installed.c

# Go's cache does not see MuJoCo's files change. It sees installed.c, and then builds all that imports that package again.
mujoco:
	@CONDA="$(CONDA)" engine/mujoco/fetch.sh .deps
	@sum=$$(cat .deps/mujoco/include/mujoco/*.h .deps/mujoco/lib/libmujoco.$(LIBRARY_SUFFIX) | cksum); \
		grep -qs "$$sum" engine/mujoco/installed.c || echo "const char shim_installed[] = \"$$sum\";" >engine/mujoco/installed.c

python:
	@[ "$(origin MUJOCO_MCP_TEST_PYTHON)" != file ] || [ -e $(PYTHON_READY) ] || { rm -rf .deps/python && $(if $(CONDA), \
		$(CONDA_CREATE) "$(CURDIR)/.deps/python" python=3.12 mujoco-python=3.12.0 mcp=1.28.1 python-duckdb=1.5.1 pandas=3.0.6, \
		python3 -m venv .deps/python && .deps/python/bin/pip install --quiet mujoco==3.12.0 mcp==1.28.1 duckdb==1.5.1 pandas==3.0.6) && touch $(PYTHON_READY); }

# The oldest Python that programs may run under, with the libraries of the tests' controllers, and with Python's linters.
controllers:
	@$(call environment,controllers,python=3.10 numpy scipy onnx onnxruntime ruff=0.16.9 mypy=1.20.0,numpy scipy onnx onnxruntime ruff==0.16.9 mypy==1.20.0)

torch:
	@$(call environment,torch,python=3.12 numpy pytorch-cpu,numpy torch)

# The optimizer beside which the benchmark measures searches.
optuna:
	@[ "$(origin MUJOCO_MCP_TEST_OPTUNA)" != file ] || $(call environment,optuna,python=3.12 optuna=4.8.0,optuna==4.8.0)

# Other versions of MuJoCo, under which scripts are recorded.
mujocos:
	@$(call environment,mujoco-3.3.7,python=3.12 mujoco-python=3.3.7,mujoco==3.3.7)
	@$(call environment,mujoco-3.6.0,python=3.12 mujoco-python=3.6.0 gymnasium imageio,mujoco==3.6.0 gymnasium imageio packaging)

node:
	@mkdir -p .deps/node
	@[ -x .deps/node/runtime/bin/node ] || $(if $(CONDA),$(CONDA_CREATE) "$(CURDIR)/.deps/node/runtime" nodejs=22,true)
	cp tests/protocol/testdata/package.json .deps/node/
	cd .deps/node && $(NODE_FIRST) npm install --no-package-lock --no-audit --no-fund --loglevel error

zig:
	@[ -x .deps/zig/bin/zig ] || $(if $(CONDA),$(CONDA_CREATE) "$(CURDIR)/.deps/zig" zig=0.15.2, \
		{ echo "Install micromamba, or put Zig 0.15.2 at .deps/zig/bin/zig."; exit 1; })

linter:
	@command -v "$(GOLANGCI_LINT)" >/dev/null || $(if $(CONDA), \
		$(CONDA_CREATE) "$(CURDIR)/.deps/lint" golangci-lint=2.12.2, \
		{ echo "Install golangci-lint 2.12.2 and set GOLANGCI_LINT to it."; exit 1; })

release-tree: mujoco
	rm -rf $(TREE)
	$(call programs,$(TREE)/bin,relocatable,$(RELEASE_FLAGS))
	engine/mujoco/stage.sh .deps $(TREE)
	cmd/stage.sh $(TREE)
