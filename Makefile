BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# Tests spend part of their time waiting, so one more than the cores keeps every core busy.
TEST_JOBS ?= $(shell expr $(JOBS) + 1)
PREFIX ?= /usr/local
# Further arguments for CMake, such as -DIMPORTGATE_WERROR=ON.
CMAKE_FLAGS ?=
# The interpreter for `make oracle`. This one is fetched from conda-forge.
PYTHON ?= $(BUILD)/python3.15/bin/python
SEED ?= 1
FUZZ_BUILD ?= $(BUILD)-fuzz
FUZZERS ?= source policy request guest calls proxy
# For each fuzzer.
FUZZ_SECONDS ?= 1200
# The parts of `make bench`, and further arguments for bench/runs.py and bench/checks.py.
BENCH ?= runs checks growth
RUNS_FLAGS ?=
CHECKS_FLAGS ?=
# Such as --runs 2000 --clients 16.
SOAK_FLAGS ?=
# For `make test-cgroup2`: further arguments for pytest, such as -k reload.
CGROUP2_FLAGS ?=
# For `make dist`: such as --targets linux-x86_64 --pythons 3.12.
DIST_FLAGS ?=
# For `make test-dist` and `make test-cluster`: further arguments for pytest.
PYTEST_FLAGS ?=
# For `make sanitize`. Each has a build of its own, and `address` brings UBSan with it.
SANITIZERS ?= address thread
SANITIZE_TESTS ?= $(addprefix tests/python/,daemon audit sessions client pools functions network)
# For `make web`: Emscripten 4, and two libraries' sources. These ones are fetched.
EMCC ?= $(BUILD)/emscripten/bin/emcc
RE2_SOURCE ?= $(BUILD)/sources/re2
UTF8PROC_SOURCE ?= $(BUILD)/sources/utf8proc
# For `make check-fmt`: the folder that holds fmt/format.h. This one is fetched from conda-forge.
FMT_INCLUDE ?= $(BUILD)/fmt/include

# Of the eight settings of a sandbox test, `make test` leaves these to `make test-settings`. In the
# other four, each tier still meets both users and both ways to start a sandbox.
OTHER_SETTINGS := '^(Limit|Lifetime|Script|JavaScript|Inputs)\..*/(kernel_(root|user_pooled)|container_(user|root_pooled))$$'
CTEST = ctest --test-dir $(BUILD) --parallel $(TEST_JOBS) --output-on-failure --no-tests=error

PROGRAM := $(BUILD)/bin/importgate
# Where the program looks first.
GVISOR := $(BUILD)/libexec/importgate
GRAMMARS := grammars/node_modules/.package-lock.json
VENV := .venv/.installed
CREWAI_VENV := .venv-crewai/.installed
VERL := .venv/verl
BENCH_VENV := .venv-bench/.installed
# What scripts import. A sandbox sees .venv read-only, so it would compile them on every run.
SCRIPT_PACKAGES := PIL cycler dateutil kiwisolver matplotlib mpl_toolkits numpy packaging pandas \
  pyparsing joblib mpmath narwhals rich scipy seaborn sklearn sympy
# Published packages' sources, for `make oracle-typescript` and `make bench`.
TYPESCRIPT := $(BUILD)/typescript
DIST = PYTHONPATH=scripts .venv/bin/python -B -m dist $(BUILD) --jobs $(JOBS)
# The wheel for this machine's Python, as `make dist` would build it.
OWN_WHEEL := $(BUILD)/dist/own
# A root with only Python.
DEBIAN_ROOT := $(BUILD)/debian/amd64.tar
# conda-forge's Helm, actionlint and Kubernetes.
DEPLOY_TOOLS := $(BUILD)/deploy-tools
CLUSTER := $(BUILD)/cluster
PYTEST = IMPORTGATE_TEST_PROGRAM=$(abspath $(PROGRAM)) .venv/bin/python -m pytest
WEB := $(BUILD)/web
WASM_BUILD := $(BUILD)/wasm
NPM_MODULES := javascript/node_modules/.package-lock.json
# The npm package's client, which works without the package's WebAssembly.
NPM_CLIENT := javascript/dist/index.js
# Where `make npm` leaves the package.
NPM_PACKAGE ?= $(BUILD)/npm
CONFIGURE = cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
CONFIGURE_CLANG = cmake -S . -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang-19 \
  -DCMAKE_CXX_COMPILER=clang++-19 $(CMAKE_FLAGS)

.PHONY: test-settings test-old-gvisor test-cgroup2 soak bench-runs bench-checks bench-growth
.PHONY: sanitize sanitize-address sanitize-thread
.PHONY: dist test-wheel test-dist test-cluster
.PHONY: check-fmt reference gvisor oracle-typescript packages
.PHONY: npm test-npm web web-module serve-web test-web
.PHONY: build setup configure demo test oracle fuzz bench lint linters format venv pins install clean
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target importgate

setup:
	@scripts/setup.sh build

configure: setup $(GRAMMARS)
	$(CONFIGURE) -DIMPORTGATE_PYTHON=OFF

gvisor: $(GVISOR)/runsc

demo: build
	@scripts/demo.sh $(PROGRAM)

test: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
test: gvisor venv $(NPM_CLIENT)
	@scripts/setup.sh test
	cmake --build $(BUILD) --parallel $(JOBS)
	$(CTEST) --exclude-regex $(OTHER_SETTINGS)
	$(PYTEST) --numprocesses $(TEST_JOBS) --dist loadfile --no-loadscope-reorder
	IMPORTGATE_TEST_PROGRAM=$(abspath $(PROGRAM)) .venv-crewai/bin/python -m pytest \
	  tests/python/crewai_tool

test-settings: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
test-settings: gvisor venv
	cmake --build $(BUILD) --parallel $(JOBS) --target sandbox_test
	$(CTEST) --tests-regex $(OTHER_SETTINGS)

test-old-gvisor: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
test-old-gvisor: gvisor venv
	cmake --build $(BUILD) --parallel $(JOBS) --target sandbox_test
	IMPORTGATE_RUNSC="$$(command -v runsc)" $(CTEST) --tests-regex '/kernel_' --exclude-regex '^Machine'

test-cgroup2: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
test-cgroup2: gvisor venv
	@scripts/setup.sh cgroup2
	cmake --build $(BUILD) --parallel $(JOBS) --target sandbox_test
	test -e $(BUILD)/cgroup2/vmlinuz || tests/cgroup2/fetch_kernel.sh $(BUILD)/cgroup2
	.venv/bin/python tests/cgroup2/emulate.py $(BUILD) --machines $(JOBS) $(CGROUP2_FLAGS)

dist test-wheel test-cluster: setup $(GRAMMARS) $(VENV) $(BUILD)/sources/re2

dist: npm
	@scripts/setup.sh gvisor dist
	$(DIST) dist --npm-package $(NPM_PACKAGE) $(DIST_FLAGS)

test-wheel: gvisor $(DEPLOY_TOOLS)/bin/helm
	@scripts/setup.sh test
	$(DIST) $(OWN_WHEEL) --targets linux-x86_64 --pythons 3.11 --no-sources
	IMPORTGATE_TEST_DIST=$(abspath $(OWN_WHEEL)) $(PYTEST) tests/dist/quick

test-dist: venv dist $(DEPLOY_TOOLS)/bin/helm $(DEBIAN_ROOT) $(BUILD)/debian/arm64.tar
	@scripts/setup.sh test-dist
	IMPORTGATE_TEST_DIST=$(abspath dist) $(PYTEST) tests/dist $(PYTEST_FLAGS)

test-cluster: gvisor venv $(DEPLOY_TOOLS)/bin/helm $(DEBIAN_ROOT) $(CLUSTER)/tools/bin/containerd
	@scripts/setup.sh test cluster
	$(DIST) $(CLUSTER)/dist --targets linux-x86_64 --pythons 3.12 --no-sources
	IMPORTGATE_TEST_PROGRAM=$(abspath $(PROGRAM)) .venv/bin/python tests/cluster/isolate.py $(BUILD) \
	  $(PYTEST_FLAGS)

web: web-module node_modules/.package-lock.json
	node web/build.mjs $(WEB)

serve-web: web
	node web/serve.mjs $(WEB)

# Emscripten's programs lie side by side, and run on the Python that is first on PATH.
web-module: EMSCRIPTEN_BIN = $(abspath $(dir $(or $(shell command -v $(EMCC)),\
  $(error There is no program $(EMCC): EMCC must name Emscripten's emcc))))
web-module: setup $(GRAMMARS) $(filter $(BUILD)/%,$(EMCC) $(RE2_SOURCE) $(UTF8PROC_SOURCE))
	export PATH="$(EMSCRIPTEN_BIN):$$PATH" EMCC_CORES=$(JOBS) && \
	  emcmake "$$(command -v cmake)" -S . -B $(WASM_BUILD) -G Ninja --log-level=WARNING \
	    -DCMAKE_BUILD_TYPE=MinSizeRel -DIMPORTGATE_RE2_SOURCE=$(abspath $(RE2_SOURCE)) \
	    -DIMPORTGATE_UTF8PROC_SOURCE=$(abspath $(UTF8PROC_SOURCE)) $(CMAKE_FLAGS) && \
	  cmake --build $(WASM_BUILD) --parallel $(JOBS) --target web_module node_module
	mkdir -p $(WEB)
	cp $(WASM_BUILD)/bin/importgate.* web/module/importgate.js web/module/importgate.d.ts $(WEB)
	echo '{"type": "module"}' >$(WEB)/package.json

test-web: web venv
	@scripts/setup.sh web
	IMPORTGATE_TEST_WEB=$(abspath $(WEB)) IMPORTGATE_TEST_PROGRAM=$(abspath $(PROGRAM)) \
	  node --test --test-concurrency=$(JOBS) tests/web/*/*.test.mjs
	node tests/oracle/typescript_compiler.mjs $(PROGRAM) node_modules 500
	.venv/bin/python -m pytest tests/web/module

npm: web-module $(NPM_CLIENT)
	rm -f $(NPM_PACKAGE)/importgate-*.tgz
	mkdir -p javascript/dist/analyzer $(NPM_PACKAGE)
	cp $(WASM_BUILD)/bin/node_module.wasm javascript/dist/analyzer/importgate.wasm
	cp web/module/importgate.js $(WASM_BUILD)/bin/importgate.licenses.txt javascript/dist/analyzer
	cp LICENSE javascript/dist
	cd javascript && npm pack --silent --pack-destination $(abspath $(NPM_PACKAGE))

# On the oldest Node that is supported, and on Emscripten's, which the current AI SDK needs.
test-npm: npm gvisor venv
	for node in node $(dir $(EMCC))node; do \
	  IMPORTGATE_TEST_PROGRAM=$(abspath $(PROGRAM)) IMPORTGATE_TEST_NPM=$(abspath $(NPM_PACKAGE)) \
	    $$node --test javascript/test/*.test.mjs || exit; \
	done

oracle: build $(filter $(BUILD)/%,$(PYTHON))
	$(PYTHON) -B tests/oracle/standard_library.py $(PROGRAM)
	$(PYTHON) -B tests/oracle/generated_scripts.py $(PROGRAM) --seed $(SEED)
	$(PYTHON) -B tests/oracle/guarded_run.py $(PROGRAM)

oracle-typescript: build node_modules/.package-lock.json $(TYPESCRIPT)
	node tests/oracle/typescript_compiler.mjs $(PROGRAM) $(TYPESCRIPT) 2000

fuzz: setup $(GRAMMARS)
	@scripts/setup.sh fuzz
	$(CONFIGURE_CLANG) -B $(FUZZ_BUILD) -DIMPORTGATE_FUZZ=ON
	cmake --build $(FUZZ_BUILD) --parallel $(JOBS) --target $(FUZZERS:=_fuzzer)
	for name in $(FUZZERS); do tests/fuzz/run.sh $(FUZZ_BUILD) $$name $(FUZZ_SECONDS) || exit; done

sanitize: $(SANITIZERS:%=sanitize-%)

sanitize-address: CHECKS := address,undefined
sanitize-thread: CHECKS := thread
sanitize-address sanitize-thread: gvisor venv
	@scripts/setup.sh fuzz
	$(CONFIGURE_CLANG) -B $(BUILD)-$@ -DIMPORTGATE_SANITIZE=$(CHECKS)
	cmake --build $(BUILD)-$@ --parallel $(JOBS) --target importgate
	ln -sfn $(abspath $(dir $(GVISOR))) $(BUILD)-$@/libexec
	scripts/sanitize.sh $(BUILD)-$@ --numprocesses $(JOBS) --dist loadfile $(SANITIZE_TESTS)

bench: $(addprefix bench-,$(BENCH))

bench-runs: gvisor venv $(BENCH_VENV)
	.venv/bin/python -B bench/runs.py $(PROGRAM) $(RUNS_FLAGS)

bench-checks: venv $(BENCH_VENV) node_modules/.package-lock.json $(TYPESCRIPT)
	.venv/bin/python -B bench/checks.py $(PROGRAM) $(CHECKS_FLAGS)

bench-growth: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
bench-growth: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target scan_bench
	$(BUILD)/bench/scan_bench --benchmark_counters_tabular=true

soak: gvisor venv
	PYTHONPATH=tests:tests/python .venv/bin/python -B -m soak $(PROGRAM) --seed $(SEED) $(SOAK_FLAGS)

lint: linters
	scripts/lint.sh check $(BUILD) --each-alone

linters: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
linters: venv node_modules/.package-lock.json $(NPM_CLIENT)
	@scripts/setup.sh lint

check-fmt: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
check-fmt: venv $(filter $(BUILD)/%,$(FMT_INCLUDE))
	.venv/bin/python -B scripts/compile_with_fmt.py $(BUILD) $(FMT_INCLUDE)

# The pages of the manual that are generated from the code.
reference: venv
	.venv/bin/python -B scripts/generate_reference.py $(PROGRAM)

format: setup $(VENV) node_modules/.package-lock.json
	@scripts/setup.sh lint
	scripts/lint.sh format

venv: setup $(GRAMMARS) $(VENV) $(CREWAI_VENV) $(VERL)
	$(CONFIGURE) -DIMPORTGATE_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/.venv/bin/python
	cmake --build $(BUILD) --parallel $(JOBS) --target importgate _core
	scripts/link_package.sh $(BUILD)

# Python's and npm's. Fetching them needs nothing of the build, so CI does both at once.
packages: $(VENV) $(CREWAI_VENV) $(VERL) node_modules/.package-lock.json $(NPM_MODULES)

pins: $(VENV)
	for name in "" -crewai -bench; do \
	  .venv/bin/uv pip compile --quiet --upgrade --universal --python-version 3.10 --no-annotate \
	    --custom-compile-command "make pins" --output-file scripts/constraints$$name.txt \
	    scripts/requirements$$name.txt || exit; \
	done

install: build
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD) $(FUZZ_BUILD) $(BUILD)-sanitize-* $(BUILD)-dist-* build-check build-wheel-* dist
	rm -rf javascript/dist python/importgate/_bin python/importgate/_core.*.so

$(GRAMMARS): grammars/package-lock.json
node_modules/.package-lock.json: package-lock.json
$(NPM_MODULES): javascript/package-lock.json
$(GRAMMARS) node_modules/.package-lock.json $(NPM_MODULES):
	cd $(dir $(@D)) && npm ci --ignore-scripts --no-audit --no-fund

$(NPM_CLIENT): $(NPM_MODULES) docs/openapi.yaml $(filter-out %/openapi.ts,$(wildcard javascript/src/*))
	rm -rf $(@D)
	cd javascript && npm run --silent build

$(GVISOR)/runsc: scripts/build_gvisor.sh scripts/gvisor/precompile_seccomp.go
	@scripts/setup.sh gvisor
	scripts/build_gvisor.sh $(GVISOR)

$(TYPESCRIPT): tests/oracle/typescript_packages.txt
	scripts/fetch_typescript.sh $@

$(BUILD)/python3.15/bin/python:
	@command -v micromamba >/dev/null || \
	  { echo "Install micromamba, or name an interpreter: make oracle PYTHON=PATH" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(BUILD)/python3.15) \
	  --override-channels --channel conda-forge python=3.15

$(BUILD)/emscripten/bin/emcc:
	@command -v micromamba >/dev/null || \
	  { echo "Install micromamba, or install Emscripten 4 and name it: make web EMCC=emcc" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(BUILD)/emscripten) \
	  --override-channels --channel conda-forge emscripten=4.0.9

$(BUILD)/fmt/include:
	@command -v micromamba >/dev/null || \
	  { echo "Install micromamba, or name fmt's headers: make check-fmt FMT_INCLUDE=DIR" >&2; exit 1; }
	micromamba create --yes --quiet --no-deps --prefix $(abspath $(BUILD)/fmt) \
	  --override-channels --channel conda-forge 'fmt>=12'

$(DEPLOY_TOOLS)/bin/helm:
	@command -v micromamba >/dev/null || { echo "Install micromamba first" >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(DEPLOY_TOOLS)) \
	  --override-channels --channel conda-forge kubernetes-helm actionlint

$(CLUSTER)/tools/bin/containerd:
	tests/cluster/fetch_tools.sh $(CLUSTER)/tools

$(BUILD)/debian/%.tar:
	@scripts/setup.sh test-dist
	tests/dist/make_root.sh $* $@

$(BUILD)/sources/%:
	web/module/fetch_source.sh $* $@

$(VENV): scripts/requirements.txt scripts/constraints.txt
	scripts/make_venv.sh $(@D) $^
	umask 022 && cd .venv/lib/python3*/site-packages && \
	  $(CURDIR)/.venv/bin/python -m compileall -q -j $(JOBS) -x /tests/ $(SCRIPT_PACKAGES)
	@# Appearing while tests run, it would look like an installation, and renew every daemon's pools.
	umask 022 && cd .venv/lib/python3*/site-packages && mkdir -p __pycache__
	touch $@

$(CREWAI_VENV): scripts/requirements-crewai.txt scripts/constraints-crewai.txt
	scripts/make_venv.sh $(@D) $^
	touch $@

# Without its dependencies, which include PyTorch: its client needs none of them.
$(VERL): | $(VENV)
	.venv/bin/pip install --quiet --no-deps --no-compile --ignore-requires-python --target $@ verl==0.9.1

$(BENCH_VENV): scripts/requirements-bench.txt scripts/constraints-bench.txt
	scripts/make_venv.sh $(@D) $^
	touch $@
