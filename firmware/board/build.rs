//! Lets cortex-m-rt's script find `memory.x`.

fn main() {
    println!("cargo::rustc-link-search={}/..", env!("CARGO_MANIFEST_DIR"));
}
