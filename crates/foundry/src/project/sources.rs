//! The project's Solidity text, for source lines and for what artifacts do not say.

use super::outline::{Declaration, Outline, declarations};
use super::{Bytecode, Config, Contract, Span, read_json};
use alloy_primitives::{B256, U256, hex, keccak256};
use everypath_report::SourceLine;
use regex::bytes::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

/// Comments and string literals. A group holds the text of a literal.
static NOT_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"//[^\n]*|(?s:/\*.*?\*/)|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"\n]+)"|erc7201:(\S+)"#));
static ENUM: LazyLock<Regex> = LazyLock::new(|| pattern(r"\benum\s+([\w$]+)\s*\{([^}]*)\}"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(0x[[:xdigit:]_]+|\d[\d_]*)(?:e(\d+))?\b(\s+ether\b)?"));

fn pattern(text: &str) -> Regex {
    regex::bytes::RegexBuilder::new(text).unicode(false).build().expect("the pattern is well formed")
}

#[derive(Deserialize)]
struct BuildInfo {
    source_id_to_path: BTreeMap<usize, PathBuf>,
}

/// What `forge inspect` has printed, if it could be run.
type Inspected = Option<Arc<[u8]>>;

pub struct Sources {
    root: PathBuf,
    build_info: PathBuf,
    with_contracts: Vec<PathBuf>,
    builds: OnceLock<BTreeMap<String, BuildInfo>>,
    texts: Mutex<FxHashMap<PathBuf, Option<Arc<[u8]>>>>,
    declarations: Mutex<FxHashMap<PathBuf, Arc<[Declaration]>>>,
    enum_sizes: OnceLock<FxHashMap<Vec<u8>, usize>>,
    literals: OnceLock<Literals>,
    /// By artifact.
    layouts: Mutex<FxHashMap<PathBuf, Arc<OnceLock<Inspected>>>>,
}

/// The constants that some sources spell out.
#[derive(Default)]
pub struct Literals {
    /// Strings, by their Keccak hash.
    pub by_hash: BTreeMap<U256, Vec<u8>>,
    /// What comments quote, by its hash, and what ERC-7201 hashes next. That is where fixed storage slots are explained.
    pub documented: BTreeMap<U256, Vec<u8>>,
    /// Numbers, and short strings as `bytes32`.
    pub words: BTreeSet<U256>,
    /// Longer strings of hexadecimal digits, such as code to etch.
    pub blobs: Vec<Vec<u8>>,
}

impl Literals {
    fn of(texts: impl Iterator<Item = Arc<[u8]>>) -> Literals {
        let mut literals = Literals::default();
        for text in texts {
            for string in NOT_CODE.captures_iter(&text).filter_map(|found| found.get(1).or(found.get(2))) {
                let string = string.as_bytes();
                literals.by_hash.insert(keccak256(string).into(), string.into());
                for bytes in [string.to_vec()].into_iter().chain(hex::decode(string)) {
                    if bytes.len() <= 32 {
                        literals.words.insert(B256::right_padding_from(&bytes).into());
                    } else if bytes != string {
                        literals.blobs.push(bytes);
                    }
                }
            }
            let comments = NOT_CODE.find_iter(&text).map(|found| found.as_bytes()).filter(|it| it.starts_with(b"/"));
            let quotes = comments.flat_map(|comment| QUOTED.captures_iter(comment));
            for name in quotes.filter_map(|found| found.get(1).or(found.get(2))) {
                let namespace = U256::from_be_bytes(keccak256(name.as_bytes()).0).wrapping_sub(U256::ONE);
                for input in [name.as_bytes(), &namespace.to_be_bytes::<32>()] {
                    literals.documented.insert(keccak256(input).into(), input.into());
                }
            }
            let number = |found: regex::bytes::Captures<'_>| {
                let part = |group| str::from_utf8(found.get(group)?.as_bytes()).ok()?.parse::<U256>().ok();
                let zeros = part(2).unwrap_or_default().saturating_add(U256::from(found.get(3).map_or(0, |_| 18)));
                part(1)?.checked_mul(U256::from(10).checked_pow(zeros)?)
            };
            literals.words.extend(NUMBER.captures_iter(&NOT_CODE.replace_all(&text, b" ")).filter_map(number));
        }
        literals
    }
}

/// The source of one instruction.
#[derive(Clone)]
pub struct Excerpt {
    pub file: Arc<Path>,
    text: Arc<[u8]>,
    pub bytes: std::ops::Range<usize>,
}

impl Excerpt {
    /// Of the same file. `None` if the file has since become too short.
    pub fn part(&self, span: &Span) -> Option<Excerpt> {
        let part = || Excerpt { file: self.file.clone(), text: self.text.clone(), bytes: span.bytes.clone() };
        (span.bytes.end <= self.text.len()).then(part)
    }

    /// The name after `keyword`, if that is what the excerpt starts with.
    pub fn declares(&self, keyword: &str) -> Option<String> {
        let rest = self.text[self.bytes.clone()].strip_prefix(keyword.as_bytes())?;
        let name =
            rest.trim_ascii_start().iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
        rest.first()?.is_ascii_whitespace().then(|| name.copied().map(char::from).collect())
    }

    /// Whether it is a whole contract, which is where the compiler puts code that has no better place.
    pub fn is_contract(&self) -> bool {
        ["contract", "library", "abstract"].iter().any(|keyword| self.declares(keyword).is_some())
    }

    /// Whether it is a statement or a part of one, and no declaration as a whole.
    pub fn is_in_body(&self) -> bool {
        let is_special =
            ["constructor", "fallback", "receive"].iter().any(|name| self.text().starts_with(name.as_bytes()));
        let is_function = ["function", "modifier"].iter().any(|keyword| self.declares(keyword).is_some());
        !(self.is_contract() || is_function || (is_special && self.text().ends_with(b"}")))
    }

    pub fn text(&self) -> &[u8] {
        &self.text[self.bytes.clone()]
    }

    pub fn line_starts(&self) -> Vec<usize> {
        let after_breaks = self.text.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(at, _)| at + 1);
        std::iter::once(0).chain(after_breaks).collect()
    }

    pub fn line(&self) -> SourceLine {
        let index = self.text[..self.bytes.start].iter().filter(|&&byte| byte == b'\n').count();
        let text = String::from_utf8_lossy(self.text.split(|&byte| byte == b'\n').nth(index).unwrap_or_default());
        SourceLine { file: self.file.display().to_string(), number: index + 1, text: text.trim().into() }
    }
}

impl Sources {
    pub(super) fn new(root: &Path, config: &Config, with_contracts: Vec<PathBuf>) -> Sources {
        Sources {
            root: root.into(),
            build_info: root.join(&config.build_info),
            with_contracts,
            builds: OnceLock::new(),
            texts: Mutex::default(),
            declarations: Mutex::default(),
            enum_sizes: OnceLock::new(),
            literals: OnceLock::new(),
            layouts: Mutex::default(),
        }
    }

    fn builds(&self) -> &BTreeMap<String, BuildInfo> {
        let read = |path: PathBuf| Some((path.file_stem()?.to_str()?.to_owned(), read_json(&path).ok()?));
        let files = || self.build_info.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        self.builds.get_or_init(|| files().filter_map(read).collect())
    }

    pub fn text(&self, file: &Path) -> Option<Arc<[u8]>> {
        // Forge hands the compiler its sources with Unix line ends, so that is what offsets count.
        let read =
            || Some(std::fs::read_to_string(self.root.join(file)).ok()?.replace("\r\n", "\n").into_bytes().into());
        self.texts.lock().unwrap_or_else(PoisonError::into_inner).entry(file.into()).or_insert_with(read).clone()
    }

    /// With blanks in place of comments and strings.
    fn code(&self, file: &Path) -> Option<Arc<[u8]>> {
        let blanks = |found: &regex::bytes::Captures<'_>| vec![b' '; found[0].len()];
        Some(NOT_CODE.replace_all(&self.text(file)?, blanks).into())
    }

    /// Each piece of a file up to a brace or a semicolon, without the blanks and comments before it.
    pub fn statements(&self, file: &Path) -> Vec<std::ops::Range<usize>> {
        let (code, mut end) = (self.code(file).unwrap_or_default(), 0);
        let bytes = |piece: &[u8]| {
            end += piece.len();
            end - piece.trim_ascii_start().len()..end
        };
        code.split_inclusive(|byte| b";{}".contains(byte)).map(bytes).collect()
    }

    pub fn outline(&self, files: &[PathBuf]) -> Outline {
        let mut known = self.declarations.lock().unwrap_or_else(PoisonError::into_inner);
        let read = |file: &PathBuf| declarations(file, &self.code(file).unwrap_or_default());
        Outline(files.iter().map(|file| known.entry(file.clone()).or_insert_with_key(read).clone()).collect())
    }

    pub fn part(&self, file: &Path, bytes: std::ops::Range<usize>) -> Option<Excerpt> {
        self.text(file).filter(|text| bytes.end <= text.len()).map(|text| Excerpt { file: file.into(), text, bytes })
    }

    /// Relative to the root.
    pub fn files(&self) -> BTreeSet<&PathBuf> {
        self.builds().values().flat_map(|build| build.source_id_to_path.values()).chain(&self.with_contracts).collect()
    }

    fn all_texts(&self) -> impl Iterator<Item = Arc<[u8]>> {
        self.files().into_iter().filter_map(|file| self.text(file))
    }

    /// `None` for code that the compiler made up.
    pub fn excerpt(&self, contract: &Contract, bytecode: &Bytecode, pc: usize) -> Option<Excerpt> {
        let span = bytecode.span(pc)?;
        self.whole_file(contract, span.file)?.part(span)
    }

    /// The file that has this `number` in the source maps of `contract`.
    pub fn whole_file(&self, contract: &Contract, number: usize) -> Option<Excerpt> {
        let builds = self.builds();
        let build = match &contract.build {
            Some(id) => builds.get(id)?,
            None => builds.values().next().filter(|_| builds.len() == 1)?,
        };
        let file = build.source_id_to_path.get(&number)?;
        self.text(file).map(|text| Excerpt { file: file.as_path().into(), bytes: 0..text.len(), text })
    }

    /// The file and line of a NatSpec comment that holds `needle`. It may be in a contract that `file` inherits from.
    pub fn place_of(&self, file: &Path, needle: &str) -> String {
        let holds_it =
            |line: &str| line.contains(needle) && (line.contains("@custom:") || line.contains("forge-config:"));
        let found = std::iter::once(file).chain(self.with_contracts.iter().map(PathBuf::as_path)).find_map(|file| {
            let index = String::from_utf8_lossy(&self.text(file)?).lines().position(holds_it)?;
            Some(format!("{}:{}", file.display(), index + 1))
        });
        found.unwrap_or_else(|| file.display().to_string())
    }

    /// The compiler's, as JSON. Artifacts seldom hold it, so forge is asked.
    pub fn storage_layout(&self, contract: &Contract) -> Option<Arc<[u8]>> {
        let inspect = || {
            // Forge would otherwise rewrite the project's artifacts with the new output selected.
            let (mut command, elsewhere) = (Command::new(which::which("forge").ok()?), tempfile::tempdir().ok()?);
            command
                .env("FOUNDRY_OUT", elsewhere.path().join("out"))
                .env("FOUNDRY_CACHE_PATH", elsewhere.path().join("cache"));
            // It looks for the contract among the sources alone, and not among tests or libraries.
            command.env("FOUNDRY_SRC", self.root.join(&contract.source).parent()?);
            command.args(["inspect", "--json", "--"]).arg(format!("{}:{}", contract.source.display(), contract.name));
            Some(command.arg("storageLayout").current_dir(&self.root).stdin(Stdio::null()).output().ok()?.stdout.into())
        };
        let own = self
            .layouts
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(contract.path().into())
            .or_default()
            .clone();
        own.get_or_init(inspect).clone()
    }

    /// How many members the largest enum of this name has.
    pub fn enum_size(&self, name: &str) -> Option<usize> {
        self.enum_sizes().get(name.as_bytes()).copied()
    }

    pub fn enum_sizes(&self) -> &FxHashMap<Vec<u8>, usize> {
        self.enum_sizes.get_or_init(|| {
            let mut sizes = FxHashMap::<Vec<u8>, usize>::default();
            for text in self.all_texts() {
                for found in ENUM.captures_iter(&NOT_CODE.replace_all(&text, b" ")) {
                    let size = sizes.entry(found[1].to_vec()).or_default();
                    *size = found[2].split(|&byte| byte == b',').count().max(*size);
                }
            }
            sizes
        })
    }

    pub fn literals(&self) -> &Literals {
        self.literals.get_or_init(|| Literals::of(self.all_texts()))
    }

    pub fn literals_in(&self, files: &[PathBuf]) -> Literals {
        Literals::of(files.iter().filter_map(|file| self.text(file)))
    }
}
