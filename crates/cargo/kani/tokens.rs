//! Reads and writes tokens.

use proc_macro::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};

/// `template`, with each `#N` replaced by that part. Unlike text, the parts keep their places and their hygiene.
pub fn fill(template: &str, parts: &[TokenStream]) -> TokenStream {
    fn substitute(template: TokenStream, parts: &[TokenStream]) -> TokenStream {
        let (mut tokens, mut filled) = (template.into_iter().peekable(), TokenStream::new());
        while let Some(token) = tokens.next() {
            match (&token, tokens.peek().and_then(|next| next.to_string().parse::<usize>().ok())) {
                (_, Some(number)) if is_mark(&token, '#') => {
                    tokens.next();
                    filled.extend([parts[number].clone()]);
                }
                (TokenTree::Group(group), _) => {
                    filled.extend([TokenTree::from(Group::new(group.delimiter(), substitute(group.stream(), parts)))]);
                }
                _ => filled.extend([token]),
            }
        }
        filled
    }
    substitute(template.parse().expect("a template is well formed"), parts)
}

pub fn text(text: &str) -> TokenStream {
    TokenTree::from(Literal::string(text)).into()
}

pub fn error(message: &str) -> TokenStream {
    fill("::core::compile_error!(#0);", &[text(message)])
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}

pub fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

pub fn ident(token: &TokenTree) -> Option<Ident> {
    match token {
        TokenTree::Ident(ident) => Some(ident.clone()),
        _ => None,
    }
}

/// Without the invisible groups that `macro_rules!` puts around its fragments.
pub fn flat(stream: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => flat(group.stream()),
        other => vec![other],
    };
    stream.into_iter().flat_map(open).collect()
}

/// The first token that `is_wanted` outside angle brackets. A `>` that closes none is outside them.
pub fn find(tokens: &[TokenTree], is_wanted: impl Fn(&TokenTree) -> bool) -> Option<usize> {
    let mut depth = 0usize;
    (0..tokens.len()).find(|&at| {
        let is_arrow = at > 0 && is_mark(&tokens[at - 1], '-') && is_mark(&tokens[at], '>');
        let is_found = depth == 0 && !is_arrow && is_wanted(&tokens[at]);
        if is_mark(&tokens[at], '<') {
            depth += 1;
        } else if is_mark(&tokens[at], '>') && !is_arrow {
            depth = depth.saturating_sub(1);
        }
        is_found
    })
}

/// The items of a list of fields or generic parameters.
pub fn items(mut tokens: &[TokenTree]) -> Vec<&[TokenTree]> {
    let mut items = Vec::new();
    while !tokens.is_empty() {
        let end = find(tokens, |token| is_mark(token, ',')).unwrap_or(tokens.len());
        items.push(&tokens[..end]);
        tokens = tokens.get(end + 1..).unwrap_or_default();
    }
    items
}

pub fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

/// The name of a function, and the words before `fn`.
pub fn signature(item: &TokenStream) -> Option<(Ident, Vec<String>)> {
    let (mut tokens, mut words) = (flat(item.clone()).into_iter(), Vec::new());
    while let Some(token) = tokens.next() {
        match (is_word(&token, "fn"), token) {
            (true, _) => return ident(&tokens.next()?).map(|name| (name, words)),
            (_, word) => words.push(word.to_string()),
        }
    }
    None
}

/// As if the user had written it at `span`. What is inside brackets stays where it is.
pub fn moved(code: TokenStream, span: Span) -> TokenStream {
    let place = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    code.into_iter().map(place).collect()
}
