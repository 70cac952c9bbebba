# SPDX-License-Identifier: MIT
# Each part has a fragment in mk/, which adds to these lists:
#   PRODUCTS  files under build/ that the guest needs
#   SUITES    test suites (see mk/test.mk)
#   LINTERS   targets that `make lint` runs

SHELL := /bin/bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDEXPANSION:
MAKEFLAGS += --no-builtin-rules --no-print-directory

CACHE := $(shell . scripts/lib.sh && echo "$$CACHE")
VENV := $(CACHE)/venv
PYTHON := "$(VENV)/bin/python3"
VERSION := $(shell cat VERSION)

CFLAGS ?= -O2 -g
BASE_CFLAGS := -D_GNU_SOURCE -Wall -Wextra -Werror -pthread

NEED_PACKAGES := . scripts/lib.sh && need_packages
SAY := @echo "==>" >&2

include $(sort $(wildcard mk/*.mk))

.PHONY: all products kernel venv lint clean help $(LINTERS)

all: ## Build the library and the bindings into build/
	@scripts/build.sh

# scripts/build.sh makes this, once it has installed the tools and taken the lock.
products: $(PRODUCTS)

kernel: ## Build the guest's kernel (KERNEL_SRC=TREE names another source tree)
	@scripts/build-kernel.sh

venv:
	@scripts/venv.sh

lint: ## Run every linter
	@$(MAKE) --keep-going $(LINTERS)

clean: ## Remove build/; the cache stays
	rm -rf build

help: ## List these targets
	@grep -hE '^[a-z%-]+:.* ## ' Makefile mk/*.mk | sort | \
		awk -F ':.* ## ' '{ printf "  %-18s%s\n", $$1, $$2 }'
