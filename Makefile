# No test may look for credentials on a cloud's metadata service.
export AWS_EC2_METADATA_DISABLED := true

# Only the race detector needs cgo. Without it, the linters check what is
# shipped, and they and the tools reuse what the build has compiled.
export CGO_ENABLED := 0

# Property tests are repeatable. Try others with: make unit RAPID_SEED=0
export RAPID_SEED ?= 1

MODULES := ./... ./e2e/...
LINT_VERSION := v2.16.0
NATS_VERSION := v0.5.1
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/synvault-tools
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
NATS := $(TOOLS)/nats-$(NATS_VERSION)/nats
export PATH := $(dir $(NATS)):$(PATH)

# What the targets need beside Go, as PROGRAM:DEBIAN-PACKAGE.
TEST_NEEDS := gcc:gcc age:age zstd:zstd sqlite3:sqlite3 curl:curl chromium:chromium /sbin/debugfs:e2fsprogs dpkg-deb:dpkg
LAB_NEEDS := mmdebstrap:mmdebstrap qemu-system-x86_64:qemu-system-x86 mke2fs:e2fsprogs
BENCH_NEEDS := restic:restic borg:borgbackup rclone:rclone openssl:openssl curl:curl /usr/bin/time:time

.PHONY: build dist generate test lint unit lab soak bench
.NOTPARALLEL:

build:
	go build -o bin/synvault ./cmd/synvault

dist:
	deploy/dist

generate:
	go test ./pkg/events -run AsyncAPI -update
	go test ./e2e/console -run OpenAPI -update

test: lint unit lab

lint: $(LINT)
	$(LINT) run ./...
	cd e2e && $(LINT) run ./...
	go vet -tags lab $(MODULES)

unit: build $(NATS)
	@.ci/need $(TEST_NEEDS) || .ci/skip "the tests that use those programs"
	CGO_ENABLED=1 go build -race -o bin/synvault-race ./cmd/synvault
	CGO_ENABLED=1 SYNVAULT_BINARY=$(CURDIR)/bin/synvault-race go test -race -timeout 30m $(MODULES)

lab: build
	@if [ "$$(id -u)" != 0 ]; then .ci/skip "the tests on real ZFS: building their guest takes root"; \
	elif ! .ci/need $(LAB_NEEDS); then .ci/skip "the tests on real ZFS"; \
	else SYNVAULT_BINARY=$(CURDIR)/bin/synvault e2e/lab/test; fi

# 200 backups while processes are killed, paused and cut off. To repeat a run: make soak SEED=1234
soak:
	go test ./e2e/faults -v -count 1 -timeout 1h -run TestFleetUnderFaults -backups 200 -seed $(or $(SEED),0)

# For example: make bench BENCH='-groups backup,small -size 200MiB -rounds 3'
bench: build
	@.ci/need $(BENCH_NEEDS) $(LAB_NEEDS)
	go run ./e2e/bench -synvault bin/synvault $(BENCH)

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(NATS):
	GOBIN=$(@D) go install github.com/nats-io/natscli/nats@$(NATS_VERSION)
