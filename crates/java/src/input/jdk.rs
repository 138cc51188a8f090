//! The installed JDK: its class library, and `javac` with a cache.

use crate::Error;
use everypath_jvm::program::MODELS;
use ristretto_jimage::Image;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const GET_JDK: &str = "Install a JDK of version 17 or later, and put its javac on PATH or set JAVA_HOME";
const LEAST_VERSION: u32 = 17;
/// Short runs are quicker without the optimising compiler and the collector's threads.
pub const QUICK_START: [&str; 3] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];

macro_rules! sources {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../../java/runtime/", $name)))),*]
    };
}

/// What a program needs to compile, and to run on a real JVM with given inputs.
pub const RUNTIME: &[(&str, &str)] = sources!(
    "everypath/Inputs.java",
    "everypath/Replay.java",
    "org/sosy_lab/sv_benchmarks/ObjectFactory.java",
    "org/sosy_lab/sv_benchmarks/Verifier.java",
    "tools/aqua/concolic/Verifier.java",
    "tools/aqua/concolic/Witness.java"
);

pub struct Jdk {
    pub home: PathBuf,
    /// The text of its `release` file.
    pub release: String,
    image: Image,
}

/// For `doctor`.
pub fn describe_jdk() -> Result<String, Error> {
    Jdk::find().map(|jdk| format!("JDK {} at {}", jdk.version(), jdk.home.display()))
}

impl Jdk {
    pub fn find() -> Result<Jdk, Error> {
        let on_path = || Some(which::which("javac").ok()?.canonicalize().ok()?.parent()?.parent()?.to_owned());
        let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from).or_else(on_path);
        let home = home.ok_or_else(|| Error(format!("no JDK was found. {GET_JDK}")))?;
        let broken = |cause: String| Error(format!("{} is no usable JDK: {cause}. {GET_JDK}", home.display()));
        let release = std::fs::read_to_string(home.join("release")).map_err(|cause| broken(cause.to_string()))?;
        let image = Image::from_file(&home.join("lib/modules")).map_err(|cause| broken(cause.to_string()))?;
        let jdk = Jdk { home: home.clone(), release, image };
        match jdk.major() {
            LEAST_VERSION.. => Ok(jdk),
            _ => Err(broken(format!("its version is {}", jdk.version()))),
        }
    }

    fn setting(&self, name: &str) -> &str {
        self.release.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap_or("").trim_matches('"')
    }

    fn version(&self) -> &str {
        self.setting("JAVA_VERSION")
    }

    /// Zero if the release does not say.
    pub fn major(&self) -> u32 {
        self.version().split(['.', '-']).next().and_then(|major| major.parse().ok()).unwrap_or(0)
    }

    /// Tells this build of the JDK from any other, without reading its 100 MB of classes.
    pub fn identity(&self) -> Option<String> {
        let modules = std::fs::metadata(self.home.join("lib/modules")).ok()?;
        Some(format!("{:?}", (&self.release, modules.len(), modules.modified().ok()?)))
    }

    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.home.join("bin").join(name));
        command.stdin(Stdio::null()).env_remove("CLASSPATH");
        command
    }

    pub fn library_class(&self, name: &str) -> Option<Vec<u8>> {
        let mut modules = ["java.base"].into_iter().chain(self.setting("MODULES").split(' '));
        modules
            .find_map(|module| Some(self.image.get_resource(&format!("/{module}/{name}.class")).ok()?.data().to_vec()))
    }

    /// The folder of the compiled models, which has the runtime's classes too.
    pub fn support(&self) -> Result<PathBuf, Error> {
        let texts = MODELS.iter().chain(RUNTIME);
        let mut key = blake3::Hasher::new();
        texts.clone().for_each(|(_, text)| _ = key.update(text.as_bytes()));
        self.cached(key, |output| {
            let folder = tempfile::tempdir().map_err(|cause| Error(cause.to_string()))?;
            let files = texts.map(|(name, text)| crate::files::write_file(folder.path(), name, text));
            self.javac(&files.collect::<Result<Vec<PathBuf>, Error>>()?, &[], output)
        })
    }

    /// `key` covers the program's libraries. Of our own classes, programs use only those of SV-COMP and GWIT.
    pub fn compile(
        &self,
        mut key: blake3::Hasher,
        sources: &[PathBuf],
        class_path: &[PathBuf],
    ) -> Result<PathBuf, Error> {
        RUNTIME
            .iter()
            .filter(|(name, _)| !name.starts_with("everypath/"))
            .for_each(|(_, text)| _ = key.update(text.as_bytes()));
        for source in sources {
            let text = crate::files::read_bytes(source)?;
            key.update(blake3::hash(source.file_name().unwrap_or_default().as_encoded_bytes()).as_bytes());
            key.update(blake3::hash(&text).as_bytes());
        }
        self.cached(key, |output| self.javac(sources, class_path, output))
    }

    fn cached(&self, mut key: blake3::Hasher, fill: impl FnOnce(&Path) -> Result<(), Error>) -> Result<PathBuf, Error> {
        let cache =
            dirs::cache_dir().ok_or_else(|| Error("there is no folder for caches. Set XDG_CACHE_HOME".into()))?;
        let cache = cache.join("everypath/javac");
        let folder = cache.join(&key.update(self.release.as_bytes()).finalize().to_hex()[..32]);
        if !folder.is_dir() {
            let unfinished = std::fs::create_dir_all(&cache).and_then(|()| tempfile::tempdir_in(&cache));
            let unfinished = unfinished.map_err(|cause| Error::at(&cache, format!("{cause}. Set XDG_CACHE_HOME")))?;
            fill(unfinished.path())?;
            // Another process may have finished the same work first.
            if let Err(cause) = std::fs::rename(unfinished.path(), &folder)
                && !folder.is_dir()
            {
                return Err(Error::at(&folder, cause));
            }
        }
        Ok(folder)
    }

    /// Annotation processors stay off, since they are code that would run on the host.
    fn javac(&self, sources: &[PathBuf], class_path: &[PathBuf], output: &Path) -> Result<(), Error> {
        let class_path: OsString = std::env::join_paths(class_path.iter().map(PathBuf::as_path).chain([output]))
            .map_err(|cause| Error(cause.to_string()))?;
        let mut javac = self.tool("javac");
        javac.args(QUICK_START.map(|flag| format!("-J{flag}")));
        javac.args(["-g", "-nowarn", "-proc:none", "-implicit:none", "-encoding", "UTF-8", "-d"]).arg(output);
        // A name that began with @ or - would be read as an option.
        javac.arg("-cp").arg(class_path).args(sources.iter().map(|source| Path::new(".").join(source)));
        let done = javac.output().map_err(|cause| Error(format!("javac could not be run: {cause}. {GET_JDK}")))?;
        match done.status.success() {
            true => Ok(()),
            false => {
                Err(Error(format!("the sources do not compile:\n{}", String::from_utf8_lossy(&done.stderr).trim_end())))
            }
        }
    }
}
