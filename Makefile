# Tools are installed under .tools on first use: from conda-forge where
# micromamba is on PATH, otherwise with Go. A folder's name carries the
# versions, so changing a pin installs afresh.
KUBERNETES    := 1.34.3
ETCD          := 3.4.16
SETUP_ENVTEST := 0.25.3
GOLANGCI_LINT := 2.16.0
BUF           := 1.66.0
WORKFLOWCHECK := 0.6.0
MOTO          := 5.1.22
FLASK         := 3.1.3
FLASK_CORS    := 6.0.2
TEMPORAL_CLI  := 1.7.0
POSTGRESQL    := 18.6
GRPCURL       := 1.9.3
HELM          := 4.2.0
COMPOSE       := 5.5.1
OPENTOFU      := 1.11.5

KUBE_TOOLS     := .tools/kubernetes-$(KUBERNETES)-etcd-$(ETCD)
LINT_TOOLS     := .tools/golangci-lint-$(GOLANGCI_LINT)
BUF_TOOLS      := .tools/buf-$(BUF)
WORKFLOW_TOOLS := .tools/workflowcheck-$(WORKFLOWCHECK)
INTEROP_TOOLS  := .tools/moto-$(MOTO)-flask-$(FLASK)-$(FLASK_CORS)-temporal-$(TEMPORAL_CLI)
SERVICE_TOOLS  := .tools/postgresql-$(POSTGRESQL)-grpcurl-$(GRPCURL)-helm-$(HELM)-compose-$(COMPOSE)-tofu-$(OPENTOFU)

# Tests that build and run the binary depend on more than Go's test cache sees.
# make lint runs vet, and a second set of its checks would analyse every dependency again.
GO_TEST := go test -vet=off -count=1 -timeout 25m

VERSION   = $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST      = dist
DIST_ENV  = CGO_ENABLED=0 GOFLAGS=-trimpath

# Terraform wants a version in the path, and takes no prerelease unless it is asked to.
PLUGIN_DIR = $(HOME)/.terraform.d/plugins
PROVIDER   = decom.invalid/decom/decom/0.1.0

.PHONY: help bench-load build install-provider dist demo test interop chaos bench lint generate check-generated tools clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/decom and bin/cloudsim
	go build -o bin/ ./cmd/decom ./cmd/cloudsim

install-provider: ## Build the Terraform provider into the folder where init finds it
	go build -o "$(PLUGIN_DIR)/$(PROVIDER)/$$(go env GOOS)_$$(go env GOARCH)/" ./cmd/terraform-provider-decom

dist: ## Build archives and their checksums in dist; needs zip for Windows
	$(DIST_ENV) scripts/dist "$(DIST)" "$(VERSION)" $(PLATFORMS)

demo: build ## Delete a simulated cluster; needs only Go
	bin/cloudsim run scenarios/lived-in.yaml --variant private --scale 0.03 -- bin/decom delete eks shop --region us-west-2 --yes

test: $(KUBE_TOOLS)/installed ## Run the tests, with a real kube-apiserver and etcd
	KUBEBUILDER_ASSETS="$(CURDIR)/$(KUBE_TOOLS)/bin" $(GO_TEST) ./...

INTEROP_NEEDS := $(INTEROP_TOOLS)/installed $(SERVICE_TOOLS)/installed $(KUBE_TOOLS)/installed
INTEROP_ENV    = PATH="$(CURDIR)/$(INTEROP_TOOLS)/bin:$(CURDIR)/$(SERVICE_TOOLS)/bin:$(CURDIR)/$(KUBE_TOOLS)/bin:$$PATH" KUBEBUILDER_ASSETS="$(CURDIR)/$(KUBE_TOOLS)/bin"

# These tests mostly wait, several of them for a dead worker's minute to pass, so all run at once.
interop: $(INTEROP_NEEDS) ## Run decom with other people's programs; needs curl and Chromium
	$(INTEROP_ENV) $(GO_TEST) -tags interop -parallel 8 ./interop/...

SEED    = 0
RUNS    = 200
AT_ONCE = 8
chaos: $(INTEROP_NEEDS) ## Run seeded deletions under faults; SEED, RUNS and AT_ONCE choose them
	$(INTEROP_ENV) $(GO_TEST) -tags interop ./interop -v -run '^TestChaos$$' -timeout 6h -chaos-seed $(SEED) -chaos-runs $(RUNS) -chaos-at-once $(AT_ONCE)

# BENCH picks benchmarks, and BENCH_FLAGS takes those of bench/, such as -scenarios=plain or -eksctl=PATH.
BENCH = .
bench: build $(KUBE_TOOLS)/installed ## Time decom at the cloud's real durations; takes over an hour
	KUBEBUILDER_ASSETS="$(CURDIR)/$(KUBE_TOOLS)/bin" go test ./bench -v -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 6h $(BENCH_FLAGS)

bench-load: build $(KUBE_TOOLS)/installed ## Time a server under load; LOAD is fleet or large, after any flags
	KUBEBUILDER_ASSETS="$(CURDIR)/$(KUBE_TOOLS)/bin" go run ./bench/load $(or $(LOAD),fleet)

LINT_NEEDS := $(BUF_TOOLS)/installed $(LINT_TOOLS)/installed $(WORKFLOW_TOOLS)/installed

# golangci-lint's shared cache would replay another checkout's findings, under paths that no exclusion matches.
lint: check-generated $(LINT_NEEDS) ## Run every static check
	$(BUF_TOOLS)/bin/buf lint
	go vet -tags interop ./...
	$(WORKFLOW_TOOLS)/bin/workflowcheck ./workflows/...
	GOLANGCI_LINT_CACHE="$(CURDIR)/$(LINT_TOOLS)/cache" $(LINT_TOOLS)/bin/golangci-lint run ./...

generate: $(BUF_TOOLS)/installed ## Regenerate the protobuf code
	$(BUF_TOOLS)/bin/buf generate

check-generated: $(BUF_TOOLS)/installed ## Check that the protobuf code is current
	scripts/check-generated $(BUF_TOOLS)/bin/buf

tools: $(INTEROP_NEEDS) $(LINT_NEEDS) ## Install the tools of every target

clean: ## Remove the binaries and the tools
	rm -rf bin dist .tools

# Each recipe writes its stamp last, so an interrupted install is done again.
conda_install = rm -rf $(@D) && micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --override-channels --channel conda-forge $(1)
go_install    = GOBIN="$(CURDIR)/$(@D)/bin" go install $(1)

# These two read Go source, so a Go as new as the project's must build them.
$(LINT_TOOLS)/installed:
	$(call go_install,github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT))
	@touch $@

$(WORKFLOW_TOOLS)/installed:
	$(call go_install,go.temporal.io/sdk/contrib/tools/workflowcheck@v$(WORKFLOWCHECK))
	@touch $@

ifneq ($(shell command -v micromamba),)

$(KUBE_TOOLS)/installed:
	$(call conda_install,kubernetes-server=$(KUBERNETES) etcd=$(ETCD))
	@touch $@

$(BUF_TOOLS)/installed:
	$(call conda_install,buf=$(BUF))
	@touch $@

$(INTEROP_TOOLS)/installed:
	$(call conda_install,moto=$(MOTO) flask=$(FLASK) flask-cors=$(FLASK_CORS) temporalio-cli=$(TEMPORAL_CLI))
	@touch $@

$(SERVICE_TOOLS)/installed:
	$(call conda_install,postgresql=$(POSTGRESQL) grpcurl=$(GRPCURL) kubernetes-helm=$(HELM) docker-compose=$(COMPOSE) opentofu=$(OPENTOFU))
	@touch $@

else

# envtest publishes only some patch releases, each with an etcd of its choice.
$(KUBE_TOOLS)/installed:
	$(call go_install,sigs.k8s.io/controller-runtime/tools/setup-envtest@v$(SETUP_ENVTEST))
	assets=$$($(@D)/bin/setup-envtest use $(basename $(KUBERNETES)).x --bin-dir "$(CURDIR)/$(@D)" --print path) && \
		ln -sf "$$assets/kube-apiserver" "$$assets/etcd" $(@D)/bin/ && \
		chmod -R u+w $(@D)
	@touch $@

$(BUF_TOOLS)/installed:
	$(call go_install,github.com/bufbuild/buf/cmd/buf@v$(BUF))
	@touch $@

$(INTEROP_TOOLS)/installed $(SERVICE_TOOLS)/installed:
	$(error make interop installs its programs with micromamba, which is not on PATH)

endif
