# Needs only Go and make, except where a target says otherwise.
GO ?= go

PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD = CGO_ENABLED=0 $(GO) build -ldflags '-s -w -X main.stamped=$(VERSION)'

.PHONY: build demo install dist test test-chaos test-live test-soak lint bench bench-scale lint-bench

build:
	$(BUILD) -o bin/swarm ./cmd/swarm

demo: build
	@test -n "$$SWARM_MODEL" || echo "SWARM_MODEL is not set, so a script plays the model's turns. All else is real; the prices are made up."
	bin/swarm run examples/committee/task.yaml --model "$${SWARM_MODEL:-script/turns.yaml}"

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/swarm "$(DESTDIR)$(PREFIX)/bin/swarm"

PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=swarm_$(VERSION)_$$platform; \
		GOOS=$${platform%_*} GOARCH=$${platform#*_} $(BUILD) -trimpath -o dist/$$name/swarm ./cmd/swarm; \
		cp -R README.md CHANGELOG.md docs examples dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

# The race detector needs a C compiler.
RACE ?= $(shell command -v "$$($(GO) env CC)" >/dev/null && [ "$$($(GO) env CGO_ENABLED)" = 1 ] && echo -race)

# Without the cache, which does not see that the tests build and run the binary.
test:
	$(GO) test $(RACE) -count=1 -timeout 30m ./...
	$(GO) test -count=1 -run '^TestPDF' ./cmd/swarm # it skips under the race detector

# The full chaos test, and five minutes on a saturated CPU. SWARM_CHAOS_SEED picks other faults.
test-chaos:
	SWARM_CHAOS=full $(GO) test -count=1 -timeout 30m -v -run 'TestChaos|TestSaturated' ./runtime/cluster

test-soak:
	$(GO) test -run '^$$' -bench Soak -benchtime 1x -timeout 30m -v ./runtime -soak 10m

# The linter's cache holds absolute paths. Shared between checkouts, it reports another's files and misses their nolint comments.
export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/lint

# Needs golangci-lint.
lint:
	golangci-lint run --build-tags browser ./...
	$(GO) vet -tags browser ./...

# Needs Python 3.15, and llama.cpp's llama-server on the PATH. Downloads the model from Hugging Face, once.
# Models of this size call tools, but misquote figures, so the preset may end in a refusal.
LIVE_MODEL ?= HuggingFaceTB/SmolLM2-360M-Instruct
GGUF = .cache/$(notdir $(LIVE_MODEL)).gguf
test-live: $(GGUF)
	SWARM_TEST_GGUF="$(CURDIR)/$(GGUF)" $(GO) test -count=1 -timeout 60m -v -run TestRealModel ./cmd/swarm

$(GGUF):
	python3 -m venv .cache/convert
	.cache/convert/bin/pip install -q -r cmd/swarm/testdata/realmodel/requirements.txt
	.cache/convert/bin/python cmd/swarm/testdata/realmodel/to_gguf.py $(LIVE_MODEL) $@

# Needs Linux and Node.js 26. BENCH takes the flags of bench/main.go.
bench: build bench/langgraph/node_modules/better-sqlite3/build
	cd bench && CGO_ENABLED=0 $(GO) build -o ../bin/ . ./floor ./eino && ../bin/bench $(BENCH)

# The targets for large runs, through the real binary.
bench-scale:
	$(GO) test -run '^$$' -bench '^BenchmarkScale' -benchtime 1x -count 3 -timeout 30m ./cmd/swarm

lint-bench:
	cd bench && golangci-lint run . ./floor ./eino ./graph && $(GO) vet . ./floor ./eino ./graph
	cd bench/langgraph && { test -d node_modules || npm ci --ignore-scripts --no-audit --no-fund; } && npm run lint

bench/langgraph/node_modules/better-sqlite3/build: bench/langgraph/package-lock.json
	cd bench/langgraph && npm ci

.PHONY: test-web bench-web lint-web

# These two need chromium or google-chrome on PATH.
test-web:
	$(GO) test -tags browser -count=1 -run '^TestBrowser' ./cmd/swarm

bench-web:
	$(GO) test -tags browser -run '^$$' -bench '^BenchmarkBrowser' -benchtime 5x ./cmd/swarm

# Needs Node.js 26, which nothing else does.
lint-web:
	cd cmd/swarm/web && npm ci --ignore-scripts --no-audit --no-fund && npm run lint
