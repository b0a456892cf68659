# Entry points only; docs/development.md describes them. The build itself is CMake's.
PREFIX ?= /usr/local
PYTHON := .venv/bin/python
RESULTS := build/bench.json
SAVED := --save $(RESULTS) $(BENCH_FLAGS)
OTHER_SUITES := spilling position-deletes deletion-vectors equality-deletes text large-statements \
	local-planning remote-planning tpch-s3 tpch-s3-cached
PYTEST := $(PYTHON) -m pytest -q -n auto $(PYTEST_FLAGS)

.NOTPARALLEL:
.PHONY: release demo check test test-full lint format bench bench-quick install package clean tools test-build

release:
	@scripts/setup build
	@scripts/build release

demo: release
	@scripts/demo/run

check: test-build
	$(PYTEST) --modes default tests/unit tests/sql
	$(PYTHON) -m scripts.lint --skip clang-tidy,headers

test: test-build
	@scripts/setup spark paimon servers
	$(PYTEST)

test-full:
	@scripts/setup build python test spark paimon servers full
	@scripts/test-full

lint: tools
	@scripts/setup test
	$(PYTHON) -m scripts.lint $(FILES)

format: tools
	$(PYTHON) -m scripts.lint --format $(FILES)

bench: tools release
	@scripts/setup servers peers spark
	rm -f $(RESULTS)
	$(PYTHON) -m bench --startup --suite tpch --scale 1,10 --scaling $(SAVED)
	$(PYTHON) -m bench --suite tpch-shuffled --scale 10 $(SAVED)
	$(PYTHON) -m bench --suite tpcds --scale 1,10 --scaling $(SAVED)
	$(foreach suite,web groups,$(PYTHON) -m bench --suite $(suite) --scaling $(SAVED) &&) true
	$(foreach writer,duckdb skua,$(foreach suite,tpch tpcds,\
		$(PYTHON) -m bench --suite $(suite) --scale 10 --writer $(writer) --discard $(SAVED) &&)) true
	$(foreach writer,duckdb skua,$(foreach suite,web groups,\
		$(PYTHON) -m bench --suite $(suite) --writer $(writer) --discard $(SAVED) &&)) true
	$(PYTHON) -m bench --suite tpch-cached --scale 10 --discard $(SAVED)
	$(PYTHON) -m bench.publish $(RESULTS) --chart build/bench.svg
	$(foreach suite,$(OTHER_SUITES),$(PYTHON) -m bench --suite $(suite) $(BENCH_FLAGS) &&) true
	$(PYTHON) -m bench --suite tpch-limited --scale 10 $(BENCH_FLAGS)
	$(PYTHON) -m bench --suite skipping --scale 1,10 --repeats 9 $(BENCH_FLAGS)
	$(PYTHON) -m bench --suite skipping-s3 $(BENCH_FLAGS)
	$(PYTHON) -m bench --suite clustering $(BENCH_FLAGS)
	$(PYTHON) -m bench --suite writes --scale 10 $(BENCH_FLAGS)
	$(PYTHON) -m bench --suite local-planning --scale 10 --engines skua $(BENCH_FLAGS)

bench-quick: tools release
	$(PYTHON) -m bench --startup --suite tpch --scale 1 --engines skua,duckdb --baseline bench/baseline.json $(BENCH_FLAGS)

install: release
	cmake --install build/release --prefix "$(PREFIX)"

package: release
	@scripts/build release package

clean:
	rm -rf build

tools:
	@scripts/setup build python

test-build:
	@scripts/setup build python test
	@scripts/build release all unit_tests
