//! A file's text, and mistakes marked in it.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::io::Read;
use std::path::Path;

const MOST_BYTES: u64 = 4 << 20;

/// Bytes of a [`Source`]'s text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub span: Span,
    pub message: String,
}

impl Mistake {
    pub fn new(span: Span, message: impl Into<String>) -> Mistake {
        Mistake { span, message: message.into() }
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    /// With Unix line ends, and no byte-order mark.
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Source {
        Source {
            name: name.into(),
            text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"),
        }
    }

    /// The error is a message for the user.
    pub fn read(path: &Path) -> Result<Source, String> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|cause| format!("cannot read {}: {cause}", path.display()))? as u64 > MOST_BYTES {
            return Err(format!("{} is larger than the limit of {} MB", path.display(), MOST_BYTES >> 20));
        }
        let text = String::from_utf8(bytes).map_err(|cause| {
            let line = cause.as_bytes()[..cause.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
            format!("{}:{line}: the text is not UTF-8. Save the file in that encoding", path.display())
        })?;
        Ok(Source::new(path.display().to_string(), &text))
    }

    /// The text of `span` on one line, with its spaces made single.
    pub fn excerpt(&self, span: Span) -> String {
        self.text[span.start..span.end].split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The number, from one, and the text of the line where `span` starts.
    pub fn line(&self, span: Span) -> (usize, &str) {
        let index = self.text[..span.start].matches('\n').count();
        (index + 1, self.text.split('\n').nth(index).unwrap_or_default().trim())
    }

    /// The message, then the file, line and column, then the line with the place marked.
    pub fn render(&self, mistake: &Mistake) -> String {
        let mark = AnnotationKind::Primary.span(mistake.span.start..mistake.span.end);
        let snippet = Snippet::source(&self.text).path(&self.name).annotation(mark);
        Renderer::plain().render(&[Level::ERROR.no_name().primary_title(&mistake.message).element(snippet)])
    }
}
