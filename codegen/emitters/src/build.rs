//! Compiles specs in a build script.

use std::path::{Path, PathBuf};
use std::{env, fs};

use pgwright_language::model::{Kind, Spec};
use pgwright_language::{
    Diagnostic, Diagnostics, Linker, Mistake, Origin, Source, analyse, read_sources,
};

/// The Rust of these specs. Does no I/O.
pub fn compile(sources: &[Source]) -> Result<String, Diagnostics> {
    let (mut specs, mut too_deep) = (Vec::new(), Vec::new());
    let mut linker = Linker::default();
    let mut mistakes = analyse(sources, Origin::Compiled, |found| {
        linker.add(&found.spec, &found.places.document);
        // The program reads the model back from JSON, whose reader has a limit on depth.
        if serde_json::from_str::<Spec>(&serde_json::json!(found.spec).to_string()).is_err() {
            let help = "write a long chain of `elif` as separate `if`s";
            let mistake =
                Mistake::new("too_large", "the spec nests too deeply to be compiled", help);
            too_deep.push(found.places.in_sql(0, 0..0, mistake));
        }
        specs.extend(Some(found.spec).filter(|spec| spec.kind != Kind::Params));
    });
    // A program may add tools that these specs use, so it checks those uses when it starts.
    mistakes.extend(too_deep.into_iter().chain(linker.check(None)));
    Ok(crate::rust::rust(&mistakes.or(specs)?))
}

/// Compiles the specs of a file or folder into `$OUT_DIR/specs.rs`. It is the whole of a `build.rs`:
///
/// ```no_run
/// fn main() -> Result<(), pgwright_codegen::Diagnostics> {
///     pgwright_codegen::build("spec")
/// }
/// ```
pub fn build(specs: impl AsRef<Path>) -> Result<(), Diagnostics> {
    let specs = specs.as_ref();
    println!("cargo::rerun-if-changed={}", specs.display());
    let sources = read_sources(&[specs.to_owned()])?;
    for fragment in sources.iter().filter(|source| !source.path.starts_with(specs)) {
        println!("cargo::rerun-if-changed={}", fragment.path.display());
    }
    let rust = compile(&sources)?;
    let unwritable = |path: &Path, cause: String| {
        let help = "call `build` from a build script, with room on the disk";
        Diagnostics::from(Diagnostic::in_file(path, Mistake::new("unwritable", cause, help)))
    };
    let folder =
        env::var_os("OUT_DIR").ok_or_else(|| unwritable(specs, "OUT_DIR is not set".into()))?;
    let file = PathBuf::from(folder).join("specs.rs");
    fs::write(&file, rust).map_err(|error| unwritable(&file, error.to_string()))
}
