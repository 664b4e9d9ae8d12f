GO := scripts/go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

# Packages must be in place before the build that needs their C compiler.
.NOTPARALLEL:
.PHONY: build run test lint bench chaos

build:
	$(GO) build -ldflags '-X main.version=$(VERSION)' -o bin/odin-computerd ./cmd/odin-computerd
	CGO_ENABLED=0 $(GO) build -o bin/guardian ./cmd/guardian

run: packages-run build
	@exec scripts/run $(if $(CONFIG),--config '$(CONFIG)')

test: packages-test build
	$(GO) test -p 1 -count 1 -timeout 40m ./...

lint: packages-lint
	scripts/lint

bench: packages-test
	$(GO) test ./test/bench -run "^$$" -bench . -benchtime 1x -timeout 20m

chaos: packages-test
	$(GO) test ./test/chaos -count 1 -timeout 90m -v -args -faults 1200

packages-%:
	@scripts/install-packages $*
