//! One of the JDKs that `tools/setup/jdks.sh` installs, with the models and the fixtures compiled by it.

use everypath_jvm::program::class::Origin;
use everypath_jvm::program::{ClassSource, MODELS};
use ristretto_jimage::Image;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Jdk {
    home: PathBuf,
    image: Image,
    pub folder: PathBuf,
}

pub fn succeed(command: &mut Command) {
    let done = command.output().unwrap();
    assert!(done.status.success(), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
}

impl Jdk {
    pub fn open(version: u32, folder: &Path) -> &'static Jdk {
        let home = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../.tools/jdk-{version}/lib/jvm"));
        let image = Image::from_file(&home.join("lib/modules")).expect("`make test` installs the JDKs");
        let jdk = Box::leak(Box::new(Jdk { home, image, folder: folder.into() }));
        let disguised = |&(name, text): &(&'static str, &str)| {
            (
                name,
                text.replace("Vm.isConstant(", "Disguise.isConstant(")
                    .replace("Vm.inputBoolean(", "Disguise.inputBoolean(")
                    .replace("Vm.inputLong(", "Disguise.inputLong("),
            )
        };
        let disguise = ("Disguise.java", include_str!("fixtures/Disguise.java").into());
        jdk.compile(MODELS.iter().map(disguised).chain([disguise]));
        jdk
    }

    pub fn compile(&self, sources: impl IntoIterator<Item = (&'static str, String)>) {
        let mut javac = Command::new(self.home.join("bin/javac"));
        javac.current_dir(&self.folder).args([
            "-J-XX:TieredStopAtLevel=1",
            "-nowarn",
            "-cp",
            "classes",
            "-d",
            "classes",
        ]);
        for (name, text) in sources {
            std::fs::write(self.folder.join(name), text).unwrap();
            javac.arg(name);
        }
        succeed(&mut javac);
    }

    fn compiled(&self, name: &str) -> PathBuf {
        self.folder.join(format!("classes/{name}.class"))
    }

    /// As in `java/lang/String`.
    pub fn modelled_classes(&self) -> Vec<String> {
        let files = std::fs::read_dir(self.folder.join("classes/everypath")).unwrap();
        let names = files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().replace('_', "/"));
        names.filter(|name| name.starts_with("java/") && !name.contains('$')).collect()
    }
}

impl ClassSource for Jdk {
    fn find(&self, name: &str) -> Option<(Origin, &'static [u8])> {
        if let Ok(bytes) = std::fs::read(self.compiled(name)) {
            return Some((if name.starts_with("everypath/") { Origin::Model } else { Origin::Program }, bytes.leak()));
        }
        let in_module = |module| self.image.get_resource(&format!("/{module}/{name}.class")).ok();
        let resource = ["java.base", "java.logging"].into_iter().find_map(in_module)?;
        Some((Origin::Library, resource.data().to_vec().leak()))
    }

    fn has_model(&self, name: &str) -> bool {
        self.compiled(name).is_file()
    }

    fn program_classes(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(std::iter::empty())
    }

    fn resources(&self, _: &str) -> Vec<Vec<u8>> {
        Vec::new()
    }

    fn java(&self) -> Command {
        let mut java = Command::new(self.home.join("bin/java"));
        java.arg("-XX:+UseSerialGC").arg("-cp").arg(self.folder.join("classes"));
        java
    }
}
