# Needs only Go and make, except where a target says otherwise.
GO ?= go

.PHONY: build test lint

build:
	CGO_ENABLED=0 $(GO) build -ldflags '-s -w' -o bin/swarm ./cmd/swarm

# The race detector needs a C compiler.
RACE ?= $(shell command -v "$$($(GO) env CC)" >/dev/null && [ "$$($(GO) env CGO_ENABLED)" = 1 ] && echo -race)

# Without the cache, which does not see that the tests build and run the binary.
test:
	$(GO) test $(RACE) -count=1 -timeout 30m ./...

# Needs golangci-lint.
lint:
	golangci-lint run ./...
	$(GO) vet ./...
