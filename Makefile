BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
# Further arguments for CMake, such as -DIMPORTGATE_WERROR=ON.
CMAKE_FLAGS ?=

PROGRAM := $(BUILD)/bin/importgate
GRAMMARS := grammars/node_modules/.package-lock.json
VENV := .venv/.installed

.PHONY: build setup configure demo test lint format venv install clean
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target importgate

setup:
	@scripts/setup.sh build

configure: setup $(GRAMMARS)
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

demo: build
	@scripts/demo.sh $(PROGRAM)

test: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
test: configure venv
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

lint: override CMAKE_FLAGS += -DIMPORTGATE_TESTS=ON
lint: configure venv node_modules/.package-lock.json
	@scripts/setup.sh lint
	scripts/lint.sh check $(BUILD)

format: venv
	@scripts/setup.sh lint
	scripts/lint.sh format

venv: setup $(VENV)

install: build
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	rm -rf $(BUILD)

$(GRAMMARS): grammars/package-lock.json
node_modules/.package-lock.json: package-lock.json
$(GRAMMARS) node_modules/.package-lock.json:
	cd $(dir $(@D)) && npm ci --ignore-scripts --no-audit --no-fund

# The system's interpreter, since the tests also run it as another user.
$(VENV): scripts/requirements.txt
	umask 022 && $(firstword $(wildcard /usr/bin/python3) python3) -m venv .venv
	umask 022 && .venv/bin/pip install --quiet --requirement $<
	touch $@
