//! Puts a function's contract into its body.

use crate::tokens::{error, fill, find, flat, ident, is_mark, is_word, items, moved, signature, stream, text};
use proc_macro::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use std::hash::{Hash, Hasher};

const CLAUSES: [&str; 3] = ["requires", "ensures", "modifies"];

/// Of a function's name, and never zero.
pub fn hash(name: &Ident) -> TokenStream {
    let mut hasher = std::collections::hash_map::DefaultHasher::new();
    name.to_string().trim_start_matches("r#").hash(&mut hasher);
    fill(&format!("{}u64", hasher.finish() | 1), &[])
}

fn regroup(group: &Group, inside: TokenStream) -> TokenTree {
    let mut new = Group::new(group.delimiter(), inside);
    new.set_span(group.span());
    new.into()
}

/// The kind and the arguments, if an attribute is a clause.
fn clause(attribute: &Group) -> Option<(String, TokenStream)> {
    let tokens = flat(attribute.stream());
    let [path @ .., kind, TokenTree::Group(arguments)] = &tokens[..] else { return None };
    let is_ours = path.is_empty() || path.iter().any(|part| is_word(part, "kani"));
    (is_ours && CLAUSES.iter().any(|known| is_word(kind, known))).then(|| (kind.to_string(), arguments.stream()))
}

fn old_name(number: usize) -> TokenStream {
    fill(&format!("__kani_old{number}"), &[])
}

/// Replaces each `old(...)` by a variable.
fn take_olds(code: TokenStream, olds: &mut Vec<TokenStream>) -> TokenStream {
    let mut done: Vec<TokenTree> = Vec::new();
    for token in code {
        let TokenTree::Group(group) = &token else {
            done.push(token);
            continue;
        };
        let is_old = match &done[..] {
            [.., first, second, _] if is_mark(first, ':') && is_mark(second, ':') => false,
            [.., first, second, _] if is_mark(second, '.') && !is_mark(first, '.') => false,
            _ => done.last().is_some_and(|last| is_word(last, "old")),
        };
        if is_old && group.delimiter() == Delimiter::Parenthesis {
            done.pop();
            done.extend(old_name(olds.len()));
            olds.push(group.stream());
        } else {
            done.push(regroup(group, take_olds(group.stream(), olds)));
        }
    }
    done.into_iter().collect()
}

/// Turns each `return` into a `break`, but not in a function or, up to the end of its statement, after a closure.
fn break_for_return(code: TokenStream) -> TokenStream {
    let (tokens, mut done) = (Vec::from_iter(code), TokenStream::new());
    let (mut is_in_function, mut is_in_closure) = (false, false);
    for (at, token) in tokens.iter().enumerate() {
        let opens = |before: &TokenTree| ",;=".chars().any(|mark| is_mark(before, mark)) || is_word(before, "move");
        is_in_function |= is_word(token, "fn") && tokens.get(at + 1).and_then(ident).is_some();
        is_in_closure =
            !is_mark(token, ';') && (is_in_closure || is_mark(token, '|') && tokens[..at].last().map_or(true, opens));
        match token {
            TokenTree::Group(group) if is_in_function => {
                is_in_function = group.delimiter() != Delimiter::Brace;
                done.extend([token.clone()]);
            }
            _ if is_in_closure => done.extend([token.clone()]),
            TokenTree::Group(group) => done.extend([regroup(group, break_for_return(group.stream()))]),
            _ if is_word(token, "return") => done.extend(fill("break '__kani_body", &[])),
            _ => done.extend([token.clone()]),
        }
    }
    done
}

fn leaves(tokens: &[TokenTree]) -> Vec<TokenTree> {
    let open = |token: &TokenTree| match token {
        TokenTree::Group(group) => leaves(&flat(group.stream())),
        _ => vec![token.clone()],
    };
    tokens.iter().flat_map(open).collect()
}

/// The body gets copies of the parameters that are declared `mut`, so that postconditions see the arguments. Also says
/// whether a parameter is a mutable reference or pointer.
fn copies(parameters: &Group) -> (TokenStream, bool) {
    let (parameters, mut copies, mut may_write) = (flat(parameters.stream()), TokenStream::new(), false);
    for parameter in items(&parameters) {
        let tokens = leaves(parameter);
        for at in (0..tokens.len()).filter(|&at| is_word(&tokens[at], "mut")) {
            match (&tokens[..at], &tokens[at + 1]) {
                ([.., before], _) if is_mark(before, '&') || is_mark(before, '*') => may_write = true,
                ([.., quote, _], _) if is_mark(quote, '\'') => may_write = true,
                ([.., before], _) if is_word(before, "ref") => {}
                (_, name) if is_word(name, "self") => {}
                (_, name) => copies.extend(fill("let mut #0 = #0;", &[name.clone().into()])),
            }
        }
    }
    (copies, may_write)
}

/// A call whose failure is reported at the clause.
fn check(function: &str, before: TokenStream, after: TokenStream, what: &str, clause: &TokenStream) -> TokenStream {
    let span = clause.clone().into_iter().next().map_or(Span::call_site(), |first| first.span());
    let words = Vec::from_iter(clause.to_string().split_whitespace().map(String::from)).join(" ");
    let arguments = fill("(#0, #1, #2)", &[before, after, text(&format!("{what} failed: {words}"))]);
    moved(fill(&format!("kani::contract::{function} #0;"), &[arguments]), span)
}

/// The first clause of a function takes the others with it.
pub fn expand(kind: &str, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (mut clauses, mut head) = (vec![(kind.to_string(), arguments)], Vec::new());
    for token in flat(item) {
        match &token {
            TokenTree::Group(group)
                if head.last().is_some_and(|last| is_mark(last, '#')) && clause(group).is_some() =>
            {
                head.pop();
                clauses.extend(clause(group));
            }
            _ => head.push(token),
        }
    }
    let (Some((name, words)), Some(TokenTree::Group(body))) = (signature(&stream(&head)), head.pop()) else {
        return error("a contract needs a function with a body");
    };
    let after_name = &head[words.len() + 2..];
    let is_group = |token: &TokenTree| matches!(token, TokenTree::Group(_));
    let Some([TokenTree::Group(parameters), rest @ ..]) = find(after_name, is_group).map(|at| &after_name[at..]) else {
        return error("a contract needs a function with parameters in parentheses");
    };
    let result = match &rest[..find(rest, |token| is_word(token, "where")).unwrap_or(rest.len())] {
        [_, _, ty @ ..] if leaves(ty).iter().any(|it| is_word(it, "impl")) || is_mark(&ty[0], '!') => fill("_", &[]),
        [_, _, ty @ ..] => stream(ty),
        _ => fill("()", &[]),
    };
    let (copies, may_write) = copies(parameters);

    let (mut before, mut after, mut olds) = (TokenStream::new(), TokenStream::new(), Vec::new());
    let of_kind = |kind: &'static str| clauses.iter().filter(move |it| it.0 == kind).map(|it| &it.1);
    for clause in of_kind("requires") {
        before.extend(check("require", clause.clone(), fill("__kani_is_target", &[]), "precondition", clause));
    }
    for clause in of_kind("ensures") {
        let condition = take_olds(clause.clone(), &mut olds);
        after.extend(check("ensure", fill("&__kani_result", &[]), condition, "postcondition", clause));
    }
    if may_write || of_kind("modifies").next().is_some() {
        let what = text(&format!("the postconditions of {name} hold here, but a check of what it modifies"));
        after.extend(fill("if __kani_is_target { ::kani::unsupported::<()>(#0) }", &[what]));
    }
    let (mut remember, mut recall) = (TokenStream::new(), TokenStream::new());
    for (number, old) in olds.into_iter().enumerate() {
        remember.extend(fill("let #0 = ::kani::contract::at_run_time(|| { #1 });", &[old_name(number), old]));
        recall.extend(fill("let #0 = #0.get();", &[old_name(number)]));
    }
    let has = |word: &str| words.iter().any(|it| it == word);
    let run = if has("const") {
        // A constant function cannot call a closure. A `return` that a macro hides leaves the call open.
        before.extend(fill("::kani::contract::open();", &[]));
        after.extend(fill("::kani::contract::close();", &[]));
        fill("'__kani_body: { #0 #1 }", &[copies, regroup(&body, break_for_return(body.stream())).into()])
    } else {
        fill(
            "::kani::contract::call::<#0>(|| { #1 #2 })",
            &[result.clone(), copies, TokenTree::from(body.clone()).into()],
        )
    };
    // The verifier knows by this which functions have contracts, and which of those a harness reaches.
    let mark = fill(&format!("__kani_contract_of_{}", name.to_string().trim_start_matches("r#")), &[]);
    let mark = fill("#[inline(never)] const fn #0() {} #[used] static __KANI_MARK: fn() = #0; #0();", &[mark]);
    let template = if has("async") {
        r##"#0 ::kani::unsupported::<()>("the contract of an async fn"); #8"##
    } else {
        "#0
        let __kani_is_target = ::kani::contract::at_run_time(|| {
            let __kani_is_target = ::kani::contract::take_target(#1);
            #2 __kani_is_target
        });
        #3
        let __kani_result: #4 = #5;
        ::kani::contract::at_run_time(|| { let __kani_is_target = __kani_is_target.get(); #6 #7 });
        __kani_result"
    };
    let parts = [mark, hash(&name), before, remember, result, run, recall, after, TokenTree::from(body.clone()).into()];
    head.push(regroup(&body, fill(template, &parts)));
    head.into_iter().collect()
}
