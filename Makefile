GO        ?= go
COMMANDS  := ./starter ./worker ./verify
LDFLAGS   := -s -w
GOTESTSUM := gotest.tools/gotestsum@v1.13.0
COMPOSE   ?= docker compose
VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
SEED      ?= 1
RUNS      ?= 1000
PEERS     := $(CURDIR)/.tools/npm
CLIENTS   := $(patsubst %/package.json,%/node_modules/.installed,$(wildcard e2e/clients/*/package.json))
SHA256    ?= $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

# Temporal's server links Google's storage client, which with this tag leaves out a service mesh.
export GOFLAGS := $(shell $(GO) env GOFLAGS) -tags=disable_grpc_modules

.PHONY: build demo invoices live clients test lint bench soak install dist up down clean help
.DELETE_ON_ERROR:

build: ## Build bin/starter, bin/worker and bin/verify
	$(GO) build -ldflags "$(LDFLAGS)" -o bin/ $(COMMANDS)

demo: build ## Run the refund example from start to end (ARGS passes flags)
	$(GO) run ./examples/demo $(ARGS)

live: build ## Run the refund example on each provider that has a key in the environment (real, billed calls)
	$(GO) run ./e2e/live

invoices: build ## Run the invoices example from start to end (needs npm, for its MCP server)
	@PATH="$$PATH:$(PEERS)/bin"; command -v mcp-server-filesystem >/dev/null || \
		npm install --global --prefix "$(PEERS)" --ignore-scripts --no-audit --no-fund @modelcontextprotocol/server-filesystem@2026.8.31
	PATH="$$PATH:$(PEERS)/bin" $(GO) run ./examples/demo examples/invoices/graph.yaml $(ARGS)

clients: $(CLIENTS) ## Install the npm packages that the tests' programs in e2e/clients use

# Without npm, the tests that need these skip.
e2e/clients/%/node_modules/.installed: e2e/clients/%/package.json
	@if command -v npm >/dev/null; then cd $(<D) && \
		npm install --no-package-lock --ignore-scripts --no-audit --no-fund && touch node_modules/.installed; fi

test: clients ## Run every test, then list those skipped and why (with CI set, a missing tool fails)
	$(GO) run $(GOTESTSUM) --format standard-quiet -- -timeout 40m -p 2 ./...

lint: ## Run go vet and golangci-lint 2, which must be on PATH
	$(GO) vet ./...
	golangci-lint run ./...

bench: ## Run the benchmarks, one package at a time
	$(GO) test -run '^$$' -bench . -timeout 90m -p 1 ./...

soak: ## Run gated runs while workers, Temporal and Postgres are killed (RUNS says how many, and SEED picks the faults)
	CI=true $(GO) test ./e2e/cluster -run '^TestSoak$$' -v -count 1 -timeout 90m -soak.runs $(RUNS) -soak.faults 40 -soak.seed $(SEED)

install: ## Install commands named starter, worker and verify in GOBIN, or in PREFIX/bin
	$(if $(PREFIX),GOBIN="$(abspath $(DESTDIR)$(PREFIX))/bin" )$(GO) install -ldflags "$(LDFLAGS)" $(COMMANDS)

dist: ## Write archives for Linux, macOS and Windows, and their checksums, to dist/
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=paraph-$(VERSION)-$$os-$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch $(GO) build -trimpath -ldflags "$(LDFLAGS)" -o dist/$$name/ $(COMMANDS); \
		git ls-files -z LICENSE README.md CHANGELOG.md checker docs examples internal/ground/person/NOTICE | tar -cf - --null -T - | tar -xf - -C dist/$$name; \
		tar -czf dist/$$name.tar.gz -C dist $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(SHA256) *.tar.gz > SHA256SUMS

up: ## Start Temporal, Postgres, the web UI and a worker in Docker
	@grep -qs '^POSTGRES_PASSWORD=' .env || { umask 077; \
		printf '\nPOSTGRES_PASSWORD=%s\n' "$$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >> .env; \
		echo "Wrote a new Postgres password to .env"; }
	$(COMPOSE) -f docker-compose.temporal.yml up --build --detach --wait
	@$(COMPOSE) -f docker-compose.temporal.yml logs worker | sed -n 's/.*"inbox":"\([^"]*\)".*/Inbox  \1/p' | tail -n 1

down: ## Stop those containers, keeping their data and keys
	POSTGRES_PASSWORD=unused $(COMPOSE) -f docker-compose.temporal.yml --profile presidio down

clean: ## Remove bin/ and dist/
	rm -rf bin dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  %-8s %s\n", $$1, $$2 }' Makefile
