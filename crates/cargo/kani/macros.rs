//! Kani's attributes and derives. They use no library, so that they build offline and in a second.

extern crate proc_macro;

mod clauses;
mod derive;
mod tokens;

use proc_macro::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use tokens::{error, fill, is_word, moved, signature, text};

/// An expression for the number of the line there.
fn line(span: Span) -> TokenStream {
    moved(fill("line!()", &[]), span)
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

/// `first` runs before it.
fn harness(item: TokenStream, first: TokenStream) -> TokenStream {
    let Some((name, words)) = signature(&item) else { return error("a harness must be a function") };
    let mut call = fill("#0()", &[TokenTree::from(name.clone()).into()]);
    if words.iter().any(|word| word == "async") {
        call = fill("::kani::block_on(#0)", &[call]);
    }
    let parts = [item.clone(), placed(&name), first, declare_covers(item), call];
    fill("#0 ::kani::__harness!(#1, { #2 #3 let _ = unsafe { #4 }; });", &parts)
}

/// No run gets past this, even in a constant function.
fn refusal(what: &str) -> TokenStream {
    fill("::kani::contract::at_run_time(|| { ::kani::unsupported::<()>(#0) });", &[text(what)])
}

/// Whatever reaches the function is left unknown.
fn refuse(what: &str, item: TokenStream) -> TokenStream {
    let mut tokens = tokens::flat(item);
    let body = match tokens.pop() {
        Some(TokenTree::Group(body)) if body.delimiter() == Delimiter::Brace => body,
        _ => return error(&format!("{what} needs a function with a body")),
    };
    tokens.push(Group::new(Delimiter::Brace, fill("#0 #1", &[refusal(what), TokenTree::from(body).into()])).into());
    tokens.into_iter().collect()
}

#[proc_macro_attribute]
pub fn proof(options: TokenStream, item: TokenStream) -> TokenStream {
    harness(item, if options.is_empty() { options } else { refusal("a schedule in #[kani::proof]") })
}

#[proc_macro_attribute]
pub fn proof_for_contract(path: TokenStream, item: TokenStream) -> TokenStream {
    let path = tokens::flat(path);
    let outside_brackets = |&at: &usize| tokens::find(&path, |token| std::ptr::eq(token, &path[at])).is_some();
    let target = (0..path.len()).rev().filter(outside_brackets).find_map(|at| tokens::ident(&path[at]));
    let (Some(target), Some((name, _))) = (target, signature(&item)) else {
        return error("#[kani::proof_for_contract] needs the path of a function, and must be on a function");
    };
    let harness = harness(item, fill("::kani::contract::aim(#0);", &[clauses::hash(&target)]));
    let path = text(&tokens::stream(&path).to_string().replace(" ::", "::").replace(":: ", "::"));
    fill("#0 ::kani::__export!(\"contract\", concat!(#1, \" \", #2), {});", &[harness, placed(&name), path])
}

#[proc_macro_attribute]
pub fn should_panic(_: TokenStream, item: TokenStream) -> TokenStream {
    let Some((name, _)) = signature(&item) else { return error("a harness must be a function") };
    fill("#0 ::kani::__export!(\"should_panic\", #1, {});", &[item, placed(&name)])
}

macro_rules! attributes {
    ($($name:ident)* => |$kind:ident, $arguments:ident, $item:ident| $expansion:expr) => {$(
        #[proc_macro_attribute]
        pub fn $name($arguments: TokenStream, $item: TokenStream) -> TokenStream {
            let $kind = stringify!($name);
            $expansion
        }
    )*};
}

// These only spare Kani work. Here loops are unrolled as far as they need, bodies are run, and the solver is ours.
attributes!(unwind solver recursion stub_verified => |_kind, _arguments, item| item);
attributes!(requires ensures modifies => |kind, arguments, item| clauses::expand(kind, arguments, item));
attributes!(stub use_stub_set => |kind, _arguments, item| refuse(&format!("#[kani::{kind}]"), item));
attributes!(loop_invariant loop_modifies loop_decreases => |kind, _arguments, item| {
    fill("{ #0 #1 }", &[refusal(&format!("#[kani::{kind}]")), item])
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
