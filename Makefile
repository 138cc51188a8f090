# Everything that these targets install goes under the checkout: .tools and tools/node_modules.
TOOLS := $(CURDIR)/.tools
SETUPS := $(patsubst tools/setup/%.sh,.tools/%.done,$(wildcard tools/setup/*.sh))

export PATH := $(TOOLS)/bin:$(PATH)
export FOUNDRY_SOLC := $(CURDIR)/tools/solc
export FOUNDRY_OFFLINE := true
export EVERYPATH := $(or $(CARGO_TARGET_DIR),$(CURDIR)/target)/release/everypath

.PHONY: demo test lint bench wheel release

demo: release .tools/ready
	"$(EVERYPATH)" verify examples/ether-vault --match '^VaultTest'
	@echo; echo "The same invariant, on a vault that pays too early:"; echo
	"$(EVERYPATH)" verify examples/ether-vault --match '^LateVaultTest'; test $$? -eq 1

test: .tools/ready $(SETUPS)
	cargo test --workspace --locked

lint: .tools/ready $(SETUPS)
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	.tools/venv/bin/ruff check .
	.tools/venv/bin/ruff format --check .
	.tools/venv/bin/mypy

# Each writes its section of docs/figures.md.
FIGURES := startup cache depth fuzzers revm junit laws data iam

bench: release .tools/ready $(SETUPS) .tools/halmos/bin/halmos
	for benchmark in $(FIGURES); do .tools/venv/bin/python "bench/$$benchmark.py" --write || exit; done

wheel: .tools/ready
	.tools/venv/bin/maturin build --release --locked --out dist

release:
	cargo build --release --locked

.tools/ready: tools/requirements.txt tools/package.json
	python3 -m venv .tools/venv
	.tools/venv/bin/pip install --quiet --requirement tools/requirements.txt
	cd tools && npm install --no-package-lock --no-audit --no-fund
	mkdir -p .tools/bin
	ln -sf ../venv/bin/z3 .tools/bin/z3
	ln -sf "$(CURDIR)"/tools/node_modules/@foundry-rs/forge-*/bin/forge .tools/bin/forge
	ln -sf "$(CURDIR)"/tools/node_modules/@foundry-rs/anvil-*/bin/anvil .tools/bin/anvil
	touch $@

.tools/%.done: tools/setup/%.sh .tools/ready
	sh $<
	touch $@

# It pins an old Z3, so it gets an environment of its own.
.tools/halmos/bin/halmos:
	python3 -m venv .tools/halmos
	.tools/halmos/bin/pip install --quiet halmos==0.3.3
