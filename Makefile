VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-g$$(git rev-parse --short HEAD 2>/dev/null))
PREFIX  ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
TOOLS   := $(CURDIR)/.tools

# The tag leaves out the service mesh that Google's storage client would link: a tenth of the packages.
export GOFLAGS := $(GOFLAGS) -tags=disable_grpc_modules

# make test PACKAGES=./sources/... TESTFLAGS='-run Fetch'
PACKAGES  ?= ./...
TESTFLAGS ?= -race

# make bench BENCH=Table/tofu/small BENCHFLAGS='-repeat 5'
BENCH      ?= .
BENCHFLAGS ?=

.PHONY: build install demo tools test bench soak crash fuzz lint manifests dist clean

build:
	CGO_ENABLED=0 go build -ldflags '-s -w -X main.release=$(VERSION)' -o bin/driftless ./cmd/driftless

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/driftless '$(DESTDIR)$(PREFIX)/bin/driftless'

demo: export PATH := $(PATH):$(TOOLS)/engine/bin:$(TOOLS)/env/bin
demo: build
	@command -v tofu >/dev/null || command -v terraform >/dev/null || .ci/tools engine
	bin/driftless demo

tools:
	@.ci/tools

# With -race, the daemon that the tests start is built with it too.
RACED := $(if $(filter -race,$(TESTFLAGS)),$(CURDIR)/bin/race/driftless)

test: export CGO_ENABLED := $(if $(RACED),1,0)
test: tools build
	$(if $(RACED),go build -race -ldflags '-s -X main.release=$(VERSION)' -o '$(RACED)' ./cmd/driftless)
	DRIFTLESS_TEST_BINARY='$(CURDIR)/bin/driftless' DRIFTLESS_TEST_DAEMON='$(RACED)' \
		go test -timeout 60m $(TESTFLAGS) $(PACKAGES)

bench: tools build
	cd internal/bench && CGO_ENABLED=0 DRIFTLESS_TEST_BINARY='$(CURDIR)/bin/driftless' \
		go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 $(BENCHFLAGS)

soak:
	$(MAKE) bench BENCH=Soak BENCHFLAGS='-soak 20m $(BENCHFLAGS)'

# DRIFTLESS_SEED=2 make crash tries another stream.
crash:
	DRIFTLESS_KILLS=200 $(MAKE) test PACKAGES=./internal/e2e TESTFLAGS='-v -count 1 -run TestRandomKills'

# go test fuzzes one target at a time. An input that fails is saved in testdata, where it stays as a test.
# Left alone, it would spend all of the time shrinking the first new input.
FUZZTIME ?= 30s
fuzz: tools
	@git grep -E -o '^func Fuzz\w+' -- '*_test.go' | sed 's/:func / /' | while read -r file target; do \
		echo "$$file $$target"; \
		CGO_ENABLED=0 go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target$$" -fuzztime '$(FUZZTIME)' -fuzzminimizetime 50x || exit; \
	done

# For macOS, only the packages with code for one system are checked, and what they import.
# The linter's cache names files by their full path, so one shared between checkouts reports
# another's findings, without the comments that excuse them.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache
lint: export CGO_ENABLED := 0
lint: tools build
	go vet ./...
	'$(TOOLS)/env/bin/golangci-lint' run ./...
	GOOS=darwin GOARCH=arm64 go vet $$(go list -f '{{if .IgnoredGoFiles}}{{.ImportPath}}{{end}}' ./...)

# What holds data stands in a file of its own, so that deleting the other loses nothing.
manifests: RENDER := '$(TOOLS)/env/bin/helm' template driftless deploy/helm/driftless --namespace driftless
manifests: tools
	$(RENDER) --set createNamespace=true --show-only templates/namespaces.yaml --show-only templates/volume.yaml > deploy/kubernetes/data.yaml
	$(RENDER) --set state.createNamespace=false,persistence.existingClaim=driftless > deploy/kubernetes/driftless.yaml

dist: export PATH := $(PATH):$(TOOLS)/release/bin:$(TOOLS)/env/bin
dist: build
	@.ci/tools release
	deploy/packages/completions.sh bin/driftless bin/completions
	VERSION='$(VERSION)' goreleaser release --config deploy/packages/goreleaser.yaml --snapshot --clean

clean:
	rm -rf bin dist
