//! Has the linker put the code of everyday use together, which saves a third of the memory.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let is = |name, value| var(name).is_ok_and(|set| set == value);
    // Rust's own linker for this target reads the script. Others, such as mold, refuse it.
    let has_other_linker = var("RUSTC_LINKER").is_ok()
        || var("CARGO_ENCODED_RUSTFLAGS")
            .is_ok_and(|flags| flags.contains("fuse-ld") || flags.contains("linker"));
    if is("PROFILE", "release") && is("TARGET", "x86_64-unknown-linux-gnu") && !has_other_linker {
        println!("cargo::rustc-link-arg-bins=-T{}/hot-code.ld", env!("CARGO_MANIFEST_DIR"));
    }
}
