//! Sets `cfg(recording)` where there is a recorder.

use std::env::var;

fn main() {
    // Ids come from a section of an ELF file. Where programs are not ELF, as on macOS and Windows,
    // a firmware's code can still be built and tested.
    let is_elf = !(var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple")
        || var("CARGO_CFG_TARGET_FAMILY")
            .is_ok_and(|all| all.contains("windows") || all.contains("wasm")));
    println!("cargo::rustc-check-cfg=cfg(recording)");
    if is_elf && var("CARGO_FEATURE_ENABLED").is_ok() {
        println!("cargo::rustc-cfg=recording");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
