# The lint target.

.PHONY: lint lint-text lint-layers
SOURCE_DIRECTORIES := daemon client-lib protocol tests tools
C_FILES = $(shell find $(SOURCE_DIRECTORIES) -name '*.[ch]')
scripts = $(shell grep -rlE '^\#(!.*$(1)| shellcheck shell=$(1))' $(SOURCE_DIRECTORIES) systemd .ci)
PYTHON_FILES = $(sort $(shell find $(SOURCE_DIRECTORIES) -name '*.py') $(call scripts,python))
PYTHON_SOURCE = $(filter-out tests/%,$(PYTHON_FILES))

lint: lint-text lint-layers $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

lint-text:
	@clang-format --dry-run --Werror $(C_FILES)
	@shellcheck --external-sources --source-path=SCRIPTDIR \
		$(sort $(call scripts,bash) $(shell find $(SOURCE_DIRECTORIES) -name '*.sh'))
	$(if $(PYTHON_FILES),flake8 $(PYTHON_FILES))
	$(if $(PYTHON_SOURCE),mypy --strict $(PYTHON_SOURCE))

# The object files show the calls that no #include line does.
PRODUCT_FILES = $(filter-out tests/%,$(C_FILES))
lint-layers: $(call objects,$(filter %.c,$(PRODUCT_FILES)))
	@tools/lint/check_layers.py tools/lint/layers.txt $(BUILD)/obj $(PRODUCT_FILES)

$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES)) $(GENERATED_HEADERS)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) 2>&1 | { ! grep -v ' generated\.$$'; }
	@mkdir -p $(@D) && touch $@
