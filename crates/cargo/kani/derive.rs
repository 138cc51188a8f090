//! Implements Kani's traits for a struct or an enum.

use crate::tokens::{fill, find, flat, ident, is_mark, is_word, items, stream, text};
use proc_macro::{Delimiter, Ident, TokenStream, TokenTree};

/// Each by its name, with its arguments.
struct Attributes(Vec<(String, TokenStream)>);

struct Field {
    /// A name, or a position.
    member: TokenStream,
    name: Option<Ident>,
    ty: TokenStream,
    attributes: Attributes,
}

/// A struct is one of these.
struct Variant {
    name: Ident,
    path: TokenStream,
    fields: Vec<Field>,
}

pub struct Type {
    name: Ident,
    attributes: Attributes,
    /// Without their defaults.
    parameters: Vec<Vec<TokenTree>>,
    predicates: TokenStream,
    variants: Vec<Variant>,
}

impl Attributes {
    /// Also passes over a visibility.
    fn take(tokens: &mut &[TokenTree]) -> Attributes {
        let mut attributes = Vec::new();
        while let [mark, TokenTree::Group(group), rest @ ..] = tokens {
            let inside = flat(group.stream());
            let is_scope = |first: &TokenTree| ["crate", "super", "self", "in"].iter().any(|word| is_word(first, word));
            match &inside[..] {
                [name, arguments @ ..] if is_mark(mark, '#') => {
                    let arguments = match arguments {
                        [TokenTree::Group(group)] => group.stream(),
                        _ => TokenStream::new(),
                    };
                    attributes.push((name.to_string(), arguments));
                }
                [first, more @ ..] if is_word(mark, "pub") && is_scope(first) && (more.is_empty() || is_word(first, "in")) => {}
                _ => break,
            }
            *tokens = rest;
        }
        if tokens.first().is_some_and(|first| is_word(first, "pub")) {
            *tokens = &tokens[1..];
        }
        Attributes(attributes)
    }

    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a TokenStream> {
        self.0.iter().filter(move |(own, _)| own == name).map(|(_, arguments)| arguments)
    }
}

fn number(number: usize) -> TokenStream {
    fill(&number.to_string(), &[])
}

fn fields(body: Option<&TokenTree>) -> Vec<Field> {
    let Some(TokenTree::Group(body)) = body else { return Vec::new() };
    let field = |(at, mut tokens): (usize, &[TokenTree])| {
        let attributes = Attributes::take(&mut tokens);
        match body.delimiter() {
            Delimiter::Brace => {
                Field { member: stream(&tokens[..1]), name: ident(&tokens[0]), ty: stream(&tokens[2..]), attributes }
            }
            _ => Field { member: number(at), name: None, ty: stream(tokens), attributes },
        }
    };
    items(&flat(body.stream())).into_iter().enumerate().map(field).collect()
}

/// A discriminant may have a `<` that opens nothing, so here every comma counts.
fn variants(body: TokenStream) -> Vec<Variant> {
    let variant = |mut tokens: &[TokenTree]| {
        Attributes::take(&mut tokens);
        let name = ident(tokens.first()?)?;
        Some(Variant { name, path: fill("Self::#0", &[stream(&tokens[..1])]), fields: fields(tokens.get(1)) })
    };
    flat(body).split(|token| is_mark(token, ',')).filter_map(variant).collect()
}

impl Variant {
    fn each_field(&self, write: impl Fn(&Field, TokenStream) -> TokenStream) -> TokenStream {
        let local = |at: usize, field: &Field| match field.name {
            Some(_) => field.member.clone(),
            None => fill(&format!("__field{at}"), &[]),
        };
        self.fields.iter().enumerate().map(|(at, field)| write(field, local(at, field))).collect()
    }

    fn value(&self, of: impl Fn(&Field) -> TokenStream) -> TokenStream {
        fill("#0 { #1 }", &[self.path.clone(), self.each_field(|it, _| fill("#0: #1,", &[it.member.clone(), of(it)]))])
    }

    /// It binds each field to its own name.
    fn pattern(&self) -> TokenStream {
        let bindings = self.each_field(|field, local| fill("#0: #1,", &[field.member.clone(), local]));
        fill("#0 { #1 }", &[self.path.clone(), bindings])
    }

    fn inputs(&self) -> TokenStream {
        let terms = self.each_field(|field, _| fill("+ <#0 as ::kani::Arbitrary>::__INPUTS", &[field.ty.clone()]));
        fill("(0 #0)", &[terms])
    }
}

impl Type {
    pub fn parse(item: TokenStream) -> Result<Type, &'static str> {
        let tokens = flat(item);
        let mut tokens = &tokens[..];
        let attributes = Attributes::take(&mut tokens);
        let (keyword, name, mut rest) = (tokens[0].to_string(), ident(&tokens[1]).ok_or("a name")?, &tokens[2..]);
        let mut parameters = Vec::new();
        if rest.first().is_some_and(|first| is_mark(first, '<')) {
            let end = 1 + find(&rest[1..], |token| is_mark(token, '>')).ok_or("the generic parameters do not end")?;
            for mut parameter in items(&rest[1..end]) {
                Attributes::take(&mut parameter);
                let default = find(parameter, |token| is_mark(token, '=')).unwrap_or(parameter.len());
                parameters.push(parameter[..default].to_vec());
            }
            rest = &rest[end + 1..];
        }
        let (body, clause) = match rest {
            [body @ TokenTree::Group(_), clause @ .., end] if is_mark(end, ';') => (Some(body), clause),
            [clause @ .., end] if is_mark(end, ';') => (None, clause),
            [clause @ .., body] => (Some(body), clause),
            [] => (None, rest),
        };
        let predicates = items(clause.get(1..).unwrap_or_default()).into_iter().map(|it| fill("#0,", &[stream(it)]));
        let variants = match (&keyword[..], body) {
            ("enum", Some(TokenTree::Group(body))) => variants(body.stream()),
            ("struct", _) => vec![Variant { name: name.clone(), path: fill("Self", &[]), fields: fields(body) }],
            _ => return Err("only a struct or an enum can derive this"),
        };
        Ok(Type { name, attributes, parameters, predicates: predicates.collect(), variants })
    }

    /// Each parameter that is a type must implement `bound`.
    fn implement(&self, name: &str, bound: &str, body: TokenStream) -> TokenStream {
        let [mut parameters, mut arguments] = [TokenStream::new(), TokenStream::new()];
        let mut predicates = self.predicates.clone();
        for parameter in &self.parameters {
            let argument = match &parameter[0] {
                first if is_mark(first, '\'') => &parameter[..2],
                first if is_word(first, "const") => &parameter[1..2],
                _ => {
                    predicates.extend(fill(&format!("#0: ::kani::{bound},"), &[stream(&parameter[..1])]));
                    &parameter[..1]
                }
            };
            parameters.extend(fill("#0,", &[stream(parameter)]));
            arguments.extend(fill("#0,", &[stream(argument)]));
        }
        let parts = [parameters, TokenTree::from(self.name.clone()).into(), arguments, predicates, body];
        fill(&format!("impl<#0> ::kani::{name} for #1<#2> where #3 {{ #4 }}"), &parts)
    }

    fn choose(&self, value: impl Fn(&Variant) -> TokenStream) -> TokenStream {
        let Some((last, others)) = self.variants.split_last() else {
            return fill("::core::panic!(#0)", &[text(&format!("the enum {} has no value", self.name))]);
        };
        let arms = others.iter().enumerate().map(|(at, variant)| fill("#0 => #1,", &[number(at), value(variant)]));
        let parts = [number(self.variants.len()), arms.collect(), value(last)];
        fill("match ::kani::internal::choice(#0) { #1 _ => #2 }", &parts)
    }

    fn for_each_variant(&self, subject: &str, arm: impl Fn(&Variant) -> TokenStream) -> TokenStream {
        let arms = self.variants.iter().map(|variant| fill("#0 => #1,", &[variant.pattern(), arm(variant)]));
        fill(&format!("match {subject} {{ #0 _ => ::core::unreachable!() }}"), &[arms.collect()])
    }

    /// Each begins with `&&`.
    fn constraints(&self, variant: &Variant) -> TokenStream {
        let all = [&self.attributes].into_iter().chain(variant.fields.iter().map(|field| &field.attributes));
        all.flat_map(|it| it.named("safety_constraint")).map(|it| fill("&& (#0)", &[it.clone()])).collect()
    }

    pub fn arbitrary(&self) -> TokenStream {
        let counts = self.variants.iter().map(|variant| fill("#0,", &[variant.inputs()]));
        let most = fill("::kani::internal::most(&[#0])", &[counts.collect()]);
        let own = number(usize::from(self.variants.len() > 1));
        let value = self.choose(|variant| {
            let parts = [own.clone(), variant.inputs(), variant.value(|_| fill("::kani::any()", &[]))];
            fill("{ ::kani::host::skip(<Self as ::kani::Arbitrary>::__INPUTS - #0 - #1); #2 }", &parts)
        });
        let is_safe = match self.variants.iter().all(|variant| self.constraints(variant).is_empty()) {
            true => TokenStream::new(),
            false => {
                let holds = self.for_each_variant("&__value", |it| fill("true #0", &[self.constraints(it)]));
                fill("::kani::assume(#0);", &[holds])
            }
        };
        // The fields of a packed struct cannot be borrowed.
        let shown = match self.attributes.named("repr").any(|repr| repr.to_string().contains("packed")) {
            true => fill("::core::option::Option::None", &[]),
            false => self.for_each_variant("self", |variant| {
                let fields = variant.each_field(|field, local| {
                    let name = field.name.as_ref().map(Ident::to_string).unwrap_or_default();
                    fill("(#0, ::kani::Arbitrary::__show(#1)),", &[text(&name), local])
                });
                fill("::kani::internal::show_fields(#0, &[#1])", &[text(&variant.name.to_string()), fields])
            }),
        };
        let body = "const __INPUTS: usize = #0 + #1;
            #[inline] fn any() -> Self { let __value: Self = #2; #3 __value }
            fn __show(&self) -> ::core::option::Option<::kani::internal::String> { #4 }";
        self.implement("Arbitrary", "Arbitrary", fill(body, &[own, most, value, is_safe, shown]))
    }

    pub fn bounded_arbitrary(&self) -> TokenStream {
        let field = |field: &Field| match field.attributes.named("bounded").next() {
            Some(_) => fill("::kani::bounded_any::<_, __N>()", &[]),
            None => fill("::kani::any()", &[]),
        };
        let value = self.choose(|variant| variant.value(field));
        self.implement("BoundedArbitrary", "Arbitrary", fill("fn bounded_any<const __N: usize>() -> Self { #0 }", &[value]))
    }

    pub fn invariant(&self) -> TokenStream {
        let is_safe = self.for_each_variant("self", |variant| {
            let fields = variant.each_field(|_, local| fill("&& ::kani::Invariant::is_safe(#0)", &[local]));
            fill("true #0 #1", &[fields, self.constraints(variant)])
        });
        self.implement("Invariant", "Invariant", fill("fn is_safe(&self) -> bool { #0 }", &[is_safe]))
    }
}
