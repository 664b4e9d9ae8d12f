GO := scripts/go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PREFIX ?= /usr/local
BIN := bin
DIST := dist
# The compiler is quicker if it collects its garbage less often.
QUICK_COMPILER := GOGC=400

# Building for another place needs no desktop here, and without apt the system's packages are the user's affair.
INSTALL_NEEDS := $(if $(shell command -v apt-get),$(if $(DESTDIR),packages-build,packages-run))

# Packages must be in place before the build that needs their C compiler.
.NOTPARALLEL:
.PHONY: build run check test test-race lint manual bench soak chaos fuzz matrix install uninstall package test-package qualify qualify-kubernetes

build:
	@scripts/install-page-libraries
	$(QUICK_COMPILER) $(GO) build -ldflags '-w -X main.version=$(VERSION)' -o '$(BIN)/odin-computerd' ./cmd/odin-computerd
	$(QUICK_COMPILER) $(GO) build -ldflags '-w' -o '$(BIN)/sandbox-worker' ./cmd/sandbox-worker
	$(QUICK_COMPILER) $(GO) build -ldflags '-w' -o '$(BIN)/kubernetes-provider' ./cmd/kubernetes-provider
	$(QUICK_COMPILER) CGO_ENABLED=0 $(GO) build -o '$(BIN)/guardian' ./cmd/guardian

run:
	@scripts/prepare-run
	@exec scripts/run $(if $(CONFIG),--config '$(CONFIG)')

check: $(if $(INSTALL_NEEDS),packages-build)
	scripts/test check

test: packages-test build
	scripts/install-node-modules
	scripts/install-page-libraries
	scripts/install-node-modules test/agents
	scripts/install-node-modules test/services
	scripts/install-sops >/dev/null
	scripts/test all

test-race: packages-test
	scripts/install-node-modules
	scripts/test race $(SUITES)

lint: packages-lint
	scripts/lint
	scripts/lint-panel

manual: packages-test
	$(GO) test ./test/manual -count 1 -args -update
	$(GO) test -tags manual ./test/panel -count 1 -run TestThePictureForTheManual

bench: packages-bench
	scripts/install-node-modules test/bench
	$(GO) test ./test/bench -run '^$$' -bench '$(or $(ROWS),Observe|Sway|Click|Type|Task|Start|Memory|Many|Simulated|Release)' \
		-benchtime 1x -timeout 40m -args -out '$(abspath $(DIST))/bench'

soak: packages-test
	$(GO) test ./test/bench -run '^$$' -bench Soak -benchtime 1x -timeout 60m

chaos: packages-test
	$(GO) test ./test/chaos -count 1 -timeout 90m -v -args -faults 1500
	$(GO) test ./test/chaos -count 1 -timeout 90m -v -run TestChaos -args -faults 1500 -seed 2 -remote

fuzz: packages-test
	scripts/fuzz $(or $(FUZZ_TIME),3m)

matrix: packages-test
	$(GO) test ./test/toolkits -count 1 -timeout 90m -args -busy -long

install: $(INSTALL_NEEDS) build
	scripts/install add '$(BIN)' '$(patsubst ~/%,$(HOME)/%,$(PREFIX))' '$(DESTDIR)'

uninstall:
	scripts/install remove '$(BIN)' '$(patsubst ~/%,$(HOME)/%,$(PREFIX))' '$(DESTDIR)'

package: $(if $(INSTALL_NEEDS),packages-build) build
	scripts/package '$(BIN)' '$(DIST)' '$(VERSION)'

test-package: packages-clean-root build
	test/packaging/clean-root/run '$(BIN)'

QUALIFY := $(or $(SUITES),toolkits scales firefox image opencode hyprland kwin system kubernetes)
IN_GUEST := $(filter-out toolkits scales firefox image opencode kubernetes,$(QUALIFY))

qualify: packages-qualify $(if $(filter toolkits scales firefox,$(QUALIFY)),packages-test) $(if $(filter image,$(QUALIFY)),packages-image)
	$(if $(filter image,$(QUALIFY)),$(GO) test -tags qualify ./test/image -count 1 -timeout 60m -run TestQualify -v)
	$(if $(filter image,$(QUALIFY)),$(MAKE) -s build && LAB_IMAGE=full LAB_PROGRAMS='$(abspath $(BIN))' lab/conformance ssh)
	$(if $(filter toolkits,$(QUALIFY)),$(GO) test ./test/toolkits -count 1 -timeout 40m -run TestMatrix -args -busy)
	$(if $(filter scales,$(QUALIFY)),$(GO) test ./test/conformance -count 1 -run TestDesktop/Labs -args -scaled)
	$(if $(filter firefox,$(QUALIFY)),scripts/install-node-modules && scripts/install-page-libraries)
	$(if $(filter firefox,$(QUALIFY)),$(GO) test ./test/panel -count 1 -run TestInFirefox -args -firefox)
	$(if $(filter opencode,$(QUALIFY)),scripts/install-node-modules test/agents/opencode)
	$(if $(filter opencode,$(QUALIFY)),$(GO) test -tags qualify ./test/agents -count 1 -timeout 20m -run OpenCode)
	$(if $(IN_GUEST),lab/qualify '$(DIST)/qualification' $(IN_GUEST))
	$(if $(filter kubernetes,$(QUALIFY)),$(MAKE) --no-print-directory qualify-kubernetes)

qualify-kubernetes: packages-kubernetes build
	scripts/install-sops >/dev/null
	LAB_PROGRAMS='$(abspath $(BIN))' lab/conformance kubernetes
	LAB_PROGRAMS='$(abspath $(BIN))' lab/run kubernetes $(GO) test -tags lab ./test/kubernetes -count 1 -timeout 40m

packages-%:
	@scripts/install-packages $*
