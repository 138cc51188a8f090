//! The optimiser keeps one copy of code that several functions share, and the source map names only one of them.

use crate::project::{Artifact, Contract, Declaration, Excerpt, Sources};

fn holds(function: &Declaration, excerpt: &Excerpt) -> bool {
    *function.file == *excerpt.file && function.bytes.contains(&excerpt.bytes.start)
}

/// `excerpt`, unless it lies in a function that a call to `entries` cannot reach. Then it is the statement that shares
/// its code, or the function that was called if no single one stands out.
pub fn as_called(
    sources: &Sources,
    (contract, artifact): (&Contract, &Artifact),
    entries: &[&str],
    excerpt: Excerpt,
) -> Excerpt {
    // One file mostly settles it, and forge-std takes long to read.
    let near = sources.outline(&[excerpt.file.to_path_buf()]);
    if near.reachable(&contract.name, entries).iter().any(|function| holds(function, &excerpt)) {
        return excerpt;
    }
    let outline = sources.outline(&artifact.source_files());
    let reachable = outline.reachable(&contract.name, entries);
    let named = outline.functions_of(&contract.name).into_iter().find(|function| holds(function, &excerpt));
    let (Some(named), Some(entry)) = (named, reachable.iter().find(|it| entries.last() == Some(&&*it.name))) else {
        return excerpt;
    };
    if reachable.iter().any(|function| holds(function, &excerpt)) {
        return excerpt;
    }
    // Shared code runs on in the same way, so as many calls of the same function follow each of its statements.
    let text = excerpt.text();
    let head = text.iter().position(|&byte| byte == b'(').map_or(text, |open| &text[..=open]);
    let later = named.occurrences(head).iter().position(|&at| at == excerpt.bytes.start);
    let mut candidates = Vec::new();
    for function in &reachable {
        for (position, at) in function.occurrences(head).into_iter().enumerate() {
            let Some(candidate) = sources.part(&function.file, at..at + head.len()) else { continue };
            let is_same = sources.part(&function.file, at..at + text.len()).is_some_and(|it| it.text() == text);
            candidates.push(((is_same, Some(position) == later), candidate));
        }
    }
    let best = candidates.iter().map(|(likeness, _)| *likeness).max().filter(|&best| best != (false, false));
    candidates.retain(|(likeness, _)| Some(*likeness) == best);
    match <[_; 1]>::try_from(candidates) {
        Ok([(_, only)]) => only,
        Err(_) => sources.part(&entry.file, entry.bytes.clone()).unwrap_or(excerpt),
    }
}
