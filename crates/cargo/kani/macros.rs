//! Kani's attributes and derives. They use no library, so that they build offline and in a second.

extern crate proc_macro;

mod derive;
mod tokens;

use proc_macro::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use tokens::{error, fill, is_word, text};

/// The name of a function, and the words before `fn`.
fn signature(item: &TokenStream) -> Option<(Ident, Vec<String>)> {
    let (mut tokens, mut words) = (tokens::flat(item.clone()).into_iter(), Vec::new());
    while let Some(token) = tokens.next() {
        match (is_word(&token, "fn"), token) {
            (true, _) => return tokens::ident(&tokens.next()?).map(|name| (name, words)),
            (_, word) => words.push(word.to_string()),
        }
    }
    None
}

/// An expression for the number of the line there.
fn line(span: Span) -> TokenStream {
    let moved = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    fill("line!()", &[]).into_iter().map(moved).collect()
}

/// With its line, since functions may each hold a harness of one name.
fn placed(name: &Ident) -> TokenStream {
    fill("concat!(#0, \"@\", #1)", &[text(name.to_string().trim_start_matches("r#")), line(name.span())])
}

/// For each `cover!`, a cover point that is never hit. So one that no input reaches is known too.
fn declare_covers(code: TokenStream) -> TokenStream {
    let (tokens, mut declarations) = (Vec::from_iter(code), TokenStream::new());
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => declarations.extend(declare_covers(group.stream())),
            _ if is_word(token, "cover") && tokens.get(at + 1).is_some_and(|next| tokens::is_mark(next, '!')) => {
                declarations.extend(fill("::kani::cover(false, concat!(file!(), \":\", #0));", &[line(token.span())]));
            }
            _ => {}
        }
    }
    declarations
}

fn harness(item: TokenStream, refusal: Option<&str>) -> TokenStream {
    let Some((name, words)) = signature(&item) else { return error("a harness must be a function") };
    let has = |word: &str| words.iter().any(|it| it == word);
    let mut call = fill("#0()", &[TokenTree::from(name.clone()).into()]);
    if let Some(what) = refusal {
        call = fill("::kani::unsupported::<()>(#0)", &[text(what)]);
    } else if has("async") {
        call = fill("::kani::block_on(#0)", &[call]);
    }
    let parts = [item.clone(), placed(&name), declare_covers(item), call];
    fill("#0 ::kani::__harness!(#1, { #2 let _ = unsafe { #3 }; });", &parts)
}

/// Whatever reaches the function is left unknown.
fn refuse(what: &str, item: TokenStream) -> TokenStream {
    let is_const = signature(&item).is_some_and(|(_, words)| words.iter().any(|word| word == "const"));
    let mut tokens = tokens::flat(item);
    let body = match tokens.pop() {
        Some(TokenTree::Group(body)) if body.delimiter() == Delimiter::Brace => body,
        _ => return error(&format!("{what} needs a function with a body")),
    };
    let refusal = match is_const {
        true => fill("::kani::unsupported_in_const_fn();", &[]),
        false => fill("::kani::unsupported::<()>(#0);", &[text(what)]),
    };
    tokens.push(Group::new(Delimiter::Brace, fill("#0 #1", &[refusal, TokenTree::from(body).into()])).into());
    tokens.into_iter().collect()
}

#[proc_macro_attribute]
pub fn proof(options: TokenStream, item: TokenStream) -> TokenStream {
    harness(item, (!options.is_empty()).then_some("a schedule in #[kani::proof]"))
}

#[proc_macro_attribute]
pub fn proof_for_contract(_: TokenStream, item: TokenStream) -> TokenStream {
    harness(item, Some("#[kani::proof_for_contract]"))
}

#[proc_macro_attribute]
pub fn should_panic(_: TokenStream, item: TokenStream) -> TokenStream {
    let Some((name, _)) = signature(&item) else { return error("a harness must be a function") };
    fill("#0 ::kani::__export!(\"should_panic\", #1, {});", &[item, placed(&name)])
}

macro_rules! attributes {
    ($($name:ident)* => |$what:ident, $item:ident| $expansion:expr) => {$(
        #[proc_macro_attribute]
        pub fn $name(_: TokenStream, $item: TokenStream) -> TokenStream {
            let $what = concat!("#[kani::", stringify!($name), "]");
            $expansion
        }
    )*};
}

// Loops are unrolled as far as they need, and the solver is ours, so these can change no verdict.
attributes!(unwind solver => |_what, item| item);
attributes!(stub stub_verified use_stub_set requires ensures modifies recursion => |what, item| refuse(what, item));
attributes!(loop_invariant loop_modifies loop_decreases => |what, item| {
    fill("{ ::kani::unsupported::<()>(#0); #1 }", &[text(what), item])
});

#[proc_macro_derive(Arbitrary, attributes(safety_constraint))]
pub fn arbitrary(item: TokenStream) -> TokenStream {
    derive::Type::parse(item).map_or_else(error, |ty| ty.arbitrary())
}

#[proc_macro_derive(BoundedArbitrary, attributes(bounded))]
pub fn bounded_arbitrary(item: TokenStream) -> TokenStream {
    derive::Type::parse(item).map_or_else(error, |ty| ty.bounded_arbitrary())
}

#[proc_macro_derive(Invariant, attributes(safety_constraint))]
pub fn invariant(item: TokenStream) -> TokenStream {
    derive::Type::parse(item).map_or_else(error, |ty| ty.invariant())
}
