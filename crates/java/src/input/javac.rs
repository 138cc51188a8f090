//! `javac`, and the cache of what it made.

use super::jdk::{FOR_JAZZER, FOR_MAVEN, GET_JDK, Jdk, QUICK_START, RUNTIME, STAND_INS, STUBS};
use super::library::Library;
use crate::Error;
use crate::files::{files_under, read_bytes};
use everypath_exec::Store;
use everypath_jvm::program::MODELS;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// The models that this process compiled last, with their key. Without a cache, each task would compile them anew.
static SUPPORT: Mutex<Option<([u8; 32], Vec<u8>)>> = Mutex::new(None);

pub struct Compiler<'a> {
    pub jdk: &'a Jdk,
    /// It checks each entry, so a damaged one is only missing.
    pub cache: Option<&'a dyn Store>,
    /// An empty folder that lasts as long as the classes are needed.
    pub scratch: &'a Path,
}

impl Compiler<'_> {
    /// The jar of the compiled models, which has the runtime's classes too.
    pub fn support(&self) -> Result<Library, Error> {
        let (texts, output) = (
            [MODELS, RUNTIME, STAND_INS, FOR_JAZZER, FOR_MAVEN, STUBS].into_iter().flatten(),
            self.scratch.join("support"),
        );
        let mut key = self.key("support");
        texts.clone().for_each(|(_, text)| _ = key.update(text.as_bytes()));
        let (key, mut last) = (key.finalize().into(), SUPPORT.lock().expect("nothing here panics"));
        let known = last.take().filter(|last| last.0 == key).map(|last| last.1).or_else(|| self.cache?.load(&key));
        let archive = match known {
            Some(archive) => archive,
            None => {
                let write = |(name, text): &(&str, &str)| {
                    let file = self.scratch.join("models").join(name);
                    let written = std::fs::create_dir_all(file.parent().expect("it was joined"));
                    written.and_then(|()| std::fs::write(&file, text)).map_err(|cause| Error::at(&file, cause))?;
                    Ok(file)
                };
                self.javac(&texts.map(write).collect::<Result<Vec<PathBuf>, Error>>()?, &[], &output)?;
                STUBS
                    .iter()
                    .try_for_each(|(name, _)| std::fs::remove_file(output.join(name).with_extension("class")))?;
                let archive = pack(&output)?;
                self.cache.inspect(|cache| cache.save(&key, &archive));
                archive
            }
        };
        let jar = output.with_extension("jar");
        std::fs::write(&jar, &archive).map_err(|cause| Error::at(&jar, cause))?;
        *last = Some((key, archive));
        Library::open(&jar, self.jdk.major())
    }

    /// `libraries` is a digest of all that javac can find on `class_path`. Without one, nothing is cached.
    pub fn compile(
        &self,
        sources: &[PathBuf],
        class_path: &[PathBuf],
        libraries: Option<blake3::Hash>,
    ) -> Result<PathBuf, Error> {
        let output = self.scratch.join("classes");
        let Some((cache, libraries)) = self.cache.zip(libraries) else {
            return self.javac(sources, class_path, &output).map(|()| output);
        };
        let key_now = || {
            let mut key = self.key("program");
            key.update(libraries.as_bytes());
            RUNTIME.iter().for_each(|(_, text)| _ = key.update(text.as_bytes()));
            for source in sources {
                key.update(blake3::hash(source.file_name().unwrap_or_default().as_encoded_bytes()).as_bytes());
                key.update(blake3::hash(&read_bytes(source)?).as_bytes());
            }
            Ok::<[u8; 32], Error>(key.finalize().into())
        };
        let key = key_now()?;
        if let Some(archive) = cache.load(&key) {
            return unpack(&archive, &output).map(|()| output);
        }
        self.javac(sources, class_path, &output)?;
        // A source may have been saved meanwhile.
        if key_now()? == key {
            cache.save(&key, &pack(&output)?);
        }
        Ok(output)
    }

    fn key(&self, purpose: &str) -> blake3::Hasher {
        let mut key = blake3::Hasher::new();
        key.update(format!("{:?}", ("javac", purpose, &self.jdk.identity)).as_bytes());
        key
    }

    /// Annotation processors and plugins stay off, since they are code that would run on the host.
    fn javac(&self, sources: &[PathBuf], class_path: &[PathBuf], output: &Path) -> Result<(), Error> {
        std::fs::create_dir_all(output).map_err(|cause| Error::at(output, cause))?;
        let class_path = std::env::join_paths(class_path.iter().map(PathBuf::as_path).chain([output]))
            .map_err(|cause| Error(cause.to_string()))?;
        let mut javac = self.jdk.tool("javac");
        javac.env_remove("JDK_JAVAC_OPTIONS").args(QUICK_START.map(|flag| format!("-J{flag}")));
        javac.args(["-g", "-nowarn", "-proc:none", "-implicit:none", "-encoding", "UTF-8", "-d"]).arg(output);
        // Even without processors, it would start the plugins that it finds on the class path.
        javac.arg("--processor-path").arg(output);
        // By default it would take constants from sources that lie on the class path.
        javac.arg("-sourcepath").arg(output).arg("-cp").arg(class_path);
        // A name that began with @ or - would be read as an option.
        javac.args(sources.iter().map(|source| Path::new(".").join(source)));
        let done = javac.output().map_err(|cause| Error(format!("javac could not be run: {cause}. {GET_JDK}")))?;
        match done.status.success() {
            true => Ok(()),
            false => {
                Err(Error(format!("the sources do not compile:\n{}", String::from_utf8_lossy(&done.stderr).trim_end())))
            }
        }
    }
}

fn pack(folder: &Path) -> Result<Vec<u8>, Error> {
    let packed = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for file in files_under(folder) {
            let file = file?;
            archive.start_file_from_path(file.strip_prefix(folder)?, options)?;
            archive.write_all(&std::fs::read(&file)?)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    packed().map_err(|cause| Error::at(folder, cause))
}

fn unpack(archive: &[u8], folder: &Path) -> Result<(), Error> {
    let unpacked = ZipArchive::new(Cursor::new(archive)).and_then(|mut archive| archive.extract(folder));
    unpacked.map_err(|cause| Error::at(folder, cause))
}
