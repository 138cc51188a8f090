//! The installed JDK: its class library and its tools.

use crate::Error;
use ristretto_jimage::Image;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub const GET_JDK: &str = "Install a JDK of version 17 or later, and put its javac on PATH or set JAVA_HOME";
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
    "everypath/Conversions.java",
    "everypath/Inputs.java",
    "everypath/Members.java",
    "everypath/Names.java",
    "everypath/Peer.java",
    "everypath/Recipes.java",
    "everypath/Replay.java",
    "everypath/TestRunner.java",
    "org/sosy_lab/sv_benchmarks/ObjectFactory.java",
    "org/sosy_lab/sv_benchmarks/Verifier.java",
    "tools/aqua/concolic/Verifier.java",
    "tools/aqua/concolic/Witness.java"
);

pub const FOR_JAZZER: &[(&str, &str)] = sources!("everypath/FuzzedData.java");
pub const FOR_MAVEN: &[(&str, &str)] = &[("MavenSpy.java", include_str!("../../java/builds/MavenSpy.java"))];

/// Those two extend these. The real ones take their places once all is compiled.
pub const STUBS: &[(&str, &str)] = &[
    (
        "com/code_intelligence/jazzer/api/FuzzedDataProvider.java",
        include_str!("../../java/stubs/FuzzedDataProvider.java"),
    ),
    ("org/apache/maven/eventspy/AbstractEventSpy.java", include_str!("../../java/stubs/AbstractEventSpy.java")),
];

/// Classes that replace the JDK's in a replay. There, `mock` reads `java`.
pub const STAND_INS: &[(&str, &str)] =
    &[("mock/lang/AssertionError.java", include_str!("../../java/stand-ins/mock/lang/AssertionError.java"))];

pub struct Jdk {
    pub home: PathBuf,
    /// The text of its `release` file.
    release: String,
    /// Tells this build of the JDK from any other, without reading its 100 MB of classes.
    pub identity: String,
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
        let stamp = std::fs::metadata(home.join("lib/modules")).and_then(|it| Ok((it.len(), it.modified()?)));
        let identity = format!("{:?}", (&release, stamp.map_err(|cause| broken(cause.to_string()))?));
        let jdk = Jdk { home: home.clone(), release, identity, image };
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

    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.home.join("bin").join(name));
        command.stdin(Stdio::null()).env_remove("CLASSPATH");
        // SAFETY: the call is async-signal-safe. It ends the tool if we are killed.
        #[cfg(target_os = "linux")]
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        command
    }

    pub fn library_file(&self, name: &str) -> Option<Vec<u8>> {
        let mut modules = ["java.base"].into_iter().chain(self.setting("MODULES").split(' '));
        modules.find_map(|module| Some(self.image.get_resource(&format!("/{module}/{name}")).ok()?.data().to_vec()))
    }
}
