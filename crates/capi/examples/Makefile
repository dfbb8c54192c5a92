# Builds cat.c. Copy the two anywhere, and point TRACEWIRE at the checkout.
TRACEWIRE ?= ../../..
ARCHIVE = $(TRACEWIRE)/target/c/libtracewire_c.a

CPPFLAGS += -I$(TRACEWIRE)/crates/capi/include
LDFLAGS += -Wl,--gc-sections

cat: cat.c $(ARCHIVE)

# Cargo knows whether it is up to date.
$(ARCHIVE): FORCE
	cargo build --manifest-path $(TRACEWIRE)/crates/capi/Cargo.toml --target-dir $(TRACEWIRE)/target \
		--no-default-features --profile c

FORCE:
