//! Links with cortex-m-rt's script, which finds `memory.x` here, and picks the board by the core.

fn main() {
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg-bin=log=-Tdefmt.x");
    println!("cargo::rerun-if-changed=memory.x");

    println!("cargo::rustc-check-cfg=cfg(microbit)");
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("thumbv6m")) {
        println!("cargo::rustc-cfg=microbit");
    }
}
