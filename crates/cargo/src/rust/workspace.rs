//! Which crates of a workspace may have harnesses.

use super::error::Error;
use super::toolchain::{KANI, run, tool};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// What the user asks of Cargo.
#[derive(Default)]
pub struct Selection {
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    /// Whether to build with `cfg(test)` and the dependencies of tests.
    pub tests: bool,
}

#[derive(Deserialize)]
pub struct Workspace {
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
    pub target_directory: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Declared>,
    features: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Declared {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

/// A crate to build.
pub struct Target {
    pub package: String,
    pub manifest: PathBuf,
    /// As `module_path!` has it.
    pub name: String,
    /// What chooses it in its package, such as `--lib`, and then its features.
    pub options: Vec<String>,
    pub is_library: bool,
    pub is_test: bool,
    /// Whether a `cfg` may keep harnesses from wasm32.
    pub may_differ: bool,
    /// If so, those of the native build.
    pub native_harnesses: Vec<String>,
}

/// Copies of our own sources do not count.
fn mentions(file: &Path, words: &[&str]) -> bool {
    let bytes = std::fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let evenly_spaced = Vec::from_iter(text.split_whitespace()).join(" ");
    words.iter().any(|word| evenly_spaced.contains(word)) && !KANI.iter().any(|(_, ours)| text.starts_with(ours))
}

impl Package {
    fn folder(&self) -> &Path {
        self.manifest_path.parent().expect("a manifest is in a folder")
    }

    /// Its manifest may put a crate anywhere. Other packages and what Cargo has built are left out.
    fn mentions(&self, words: &[&str]) -> bool {
        let outside = self.targets.iter().filter_map(|it| it.src_path.parent()).filter(|it| {
            !it.starts_with(self.folder()) || it.components().any(|part| part == std::path::Component::ParentDir)
        });
        let is_own = |entry: &walkdir::DirEntry| {
            let is_foreign = |marker: &&str| entry.path().join(marker).exists();
            entry.depth() == 0
                || !entry.file_type().is_dir()
                || !["Cargo.toml", "CACHEDIR.TAG", "HEAD"].iter().any(is_foreign)
        };
        let walk = |folder| walkdir::WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_own).flatten();
        let mut files = [self.folder()].into_iter().chain(outside).flat_map(walk);
        files.any(|file| everypath_exec::has_extension(file.path(), &["rs"]) && mentions(file.path(), words))
    }

    /// `package/feature` and `dependency/feature` are for Cargo to judge.
    fn takes(&self, feature: &str) -> bool {
        self.features.contains_key(feature) || feature.contains('/')
    }

    fn has_features(&self, wanted: &[String], selection: &Selection) -> bool {
        let default = (!selection.no_default_features).then_some("default");
        let mut open = Vec::from_iter(selection.features.iter().map(String::as_str).chain(default));
        let mut enabled = BTreeSet::new();
        while let Some(feature) = open.pop() {
            if enabled.insert(feature) {
                open.extend(self.features.get(feature).into_iter().flatten().map(String::as_str));
            }
        }
        selection.all_features || wanted.iter().all(|feature| enabled.contains(feature.as_str()))
    }

    fn target(&self, declared: &Declared, selection: &Selection) -> Option<Target> {
        let is_library = |it: &Declared| it.kind.iter().any(|kind| kind.ends_with("lib"));
        let (Declared { name, src_path, .. }, kind) = (declared, declared.kind.first()?.as_str());
        let mut options = match kind {
            _ if is_library(declared) => vec!["--lib".into()],
            "bin" if mentions(src_path, &["kani", "mod ", "include!"]) => vec![format!("--bin={name}")],
            "test" if mentions(src_path, &["kani::proof", "cfg(kani)"]) => vec![format!("--test={name}")],
            _ => return None,
        };
        let features = selection.features.iter().filter(|feature| self.takes(feature));
        options.extend(features.map(|feature| format!("--features={feature}")));
        options.extend(selection.all_features.then(|| "--all-features".into()));
        options.extend(selection.no_default_features.then(|| "--no-default-features".into()));
        self.has_features(&declared.required_features, selection).then(|| Target {
            package: self.name.clone(),
            manifest: self.manifest_path.clone(),
            name: name.replace('-', "_"),
            options,
            is_library: is_library(declared),
            is_test: selection.tests || kind == "test",
            may_differ: self.mentions(&["target_", "unix", "windows"]),
            native_harnesses: Vec::new(),
        })
    }
}

impl Workspace {
    pub fn read(folder: &Path) -> Result<Workspace, Error> {
        let purpose = format!("read the Cargo project in {}", folder.display());
        let json = run(tool("cargo", folder).args(["metadata", "--no-deps", "--format-version=1"]), &purpose)?;
        serde_json::from_str(&json).map_err(|cause| Error::Failed(purpose, cause.to_string()))
    }

    /// Of the packages in `folder`, in a stable order. One that never speaks of Kani is not built: it may not build for
    /// wasm32.
    pub fn targets(&self, folder: &Path, selection: &Selection) -> Result<Vec<Target>, Error> {
        let folder = folder.canonicalize()?;
        let is_root = self.root.canonicalize()? == folder;
        let is_within =
            |package: &&Package| is_root || package.folder().canonicalize().is_ok_and(|it| it.starts_with(&folder));
        let mut packages = Vec::from_iter(self.packages.iter().filter(is_within));
        if let Some(unknown) = selection.features.iter().find(|feature| !packages.iter().any(|it| it.takes(feature))) {
            return Err(Error::NoFeature(unknown.clone()));
        }
        packages.retain(|package| package.mentions(&["kani"]));
        packages.sort_by_key(|package| &package.name);
        let targets =
            packages.iter().flat_map(|package| package.targets.iter().filter_map(|it| package.target(it, selection)));
        Ok(targets.collect())
    }

    /// Whether its code may look at the line of a caller.
    pub fn reads_locations(&self) -> bool {
        self.packages.iter().any(|package| package.mentions(&["Location::caller"]))
    }

    /// Whether a `use` may give something one of these names.
    pub fn renames_to(&self, names: &[&str]) -> bool {
        let endings = |name| [";", ",", "}", " ;", " ,", " }"].map(|end| format!("as {name}{end}"));
        let texts = Vec::from_iter(names.iter().flat_map(endings));
        self.packages.iter().any(|package| package.mentions(&Vec::from_iter(texts.iter().map(String::as_str))))
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        [self.root.as_path()].into_iter().chain(self.packages.iter().map(Package::folder)).map(Path::to_owned)
    }
}
