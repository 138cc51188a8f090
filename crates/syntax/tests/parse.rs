use everypath_syntax::{Expr, ExprKind, Source, Statement, parse};

fn shape(expr: &Expr) -> String {
    let head = match &expr.kind {
        ExprKind::Integer(value) => return value.to_string(),
        ExprKind::Float(value) => return format!("{value:?}"),
        ExprKind::Variable(name) => return name.clone(),
        ExprKind::List(_) => "list".into(),
        ExprKind::Call(name, _) => name.text.clone(),
        ExprKind::Bracketed(name, _) => format!("{}[]", name.text),
        ExprKind::Range(name, ..) => format!("{}[..]", name.text),
        ExprKind::Index(..) => "index".into(),
        ExprKind::Let(name, ..) => format!("let {}", name.text),
        ExprKind::Unary(operator, _) => format!("{operator:?}"),
        ExprKind::Binary(operator, ..) => format!("{operator:?}"),
        ExprKind::Cast(_, kind) => kind.text.clone(),
        ExprKind::Conditional(..) => "if".into(),
    };
    format!("({head} {})", expr.kind.children().into_iter().map(shape).collect::<Vec<_>>().join(" "))
}

fn shapes(text: &str) -> String {
    let (statements, _) = parse(&Source::new("test", text).text).unwrap();
    let one = |statement: &Statement| match statement {
        Statement::Expression(expr) => shape(expr),
        Statement::Law(law) => format!("law/{} {}", law.variables.len(), shape(&law.claim)),
        Statement::Definition(definition) => {
            format!("{}/{} {}", definition.name.text, definition.parameters.len(), shape(&definition.body))
        }
        Statement::Use(name) | Statement::Lift(name) => name.text.clone(),
    };
    statements.iter().map(one).collect::<Vec<_>>().join("; ")
}

fn complaint(text: &str) -> String {
    let source = Source::new("test", text);
    source.render(&parse(&source.text).unwrap_err())
}

#[test]
fn operators_bind_in_the_documented_order() {
    assert_eq!(shapes("-x^2^y"), "(Negate (Power x (Power 2 y)))");
    assert_eq!(shapes("a - b - c * d % e"), "(Subtract (Subtract a b) (Remainder (Multiply c d) e))");
    assert_eq!(shapes("r == a + b as I64"), "(Equal r (i64 (Add a b)))");
    assert_eq!(shapes("not a < b and c or d"), "(Or (And (Not (Less a b)) c) d)");
    assert_eq!(shapes("a ? b : c ? d : e => f => g"), "(Implies (if a b (if c d e)) (Implies f g))");
    assert_eq!(shapes("if a then b else c + 1"), "(if a b (Add c 1))");
}

#[test]
fn spaces_part_the_items_of_a_list_but_not_an_index() {
    assert_eq!(shapes("f [1 -2 3 - 4 x (y)]"), "(f[] 1 (Negate 2) (Subtract 3 4) x y)");
    assert_eq!(shapes("old[k -1]"), "(old[] (Subtract k 1))");
}

#[test]
fn div_is_an_operator_between_operands_and_otherwise_a_name() {
    assert_eq!(shapes("a + b div c * d"), "(Add a (Multiply (Quotient b c) d))");
    assert_eq!(shapes("[a div 2 b]; (a\n DIV b)"), "(list (Quotient a 2) b); (Quotient a b)");
    assert_eq!(shapes("div(div) := [1 div 2]\ndiv(div div div)"), "div/1 (list 1 div 2); (div (Quotient div div))");
    assert_eq!(shapes("[1 div(2)]; a--b -- c"), "(list 1 (div 2)); (Subtract (Subtract a (Negate b)) (Negate c))");
}

#[test]
fn bit_operators_bind_between_sums_and_casts() {
    let expected = "(Equal (i64 (BitOr a (BitXor b (BitAnd (Complement c) (ShiftLeft d (Add e 1)))))) 0)";
    assert_eq!(shapes("a | b xor ~c & d << e + 1 as i64 == 0"), expected);
    assert_eq!(shapes("xor(a) := [1 xor 2]\nxor(xor)"), "xor/1 (list 1 xor 2); (xor xor)");
}

#[test]
fn let_binds_names_and_may_be_one() {
    assert_eq!(shapes("let a = 1,\n  b = a\n  in a => b"), "(let a 1 (let b a (Implies a b)))");
    assert_eq!(
        shapes("let(let) := let + 1; [let in]; let let = in in let"),
        "let/1 (Add let 1); (list let in); (let let in let)"
    );
}

#[test]
fn brackets_index_and_range() {
    assert_eq!(
        shapes("f(x)[0]; [1 2][i -1]; mem[a[1]..n - 1]"),
        "(index (f x) 0); (index (list 1 2) (Subtract i 1)); (mem[..] (a[] 1) (Subtract n 1))"
    );
}

#[test]
fn numbers_have_their_usual_forms() {
    assert_eq!(shapes("[5e-324 0.5 1_000 0xfE true]; 0xe-1"), "(list 5e-324 0.5 1000 254 1); (Subtract 14 1)");
}

#[test]
fn statements_continue_only_where_they_must() {
    let text = "f(x:float, y) :=\n  x +\n  y # sum\nlaw named:\n  for x: int, y\n\n  x\n    or y\n  -x /* sign */ < 1\nf(1,\n2)\n-3; use \"m.wasm\"";
    let expected = "f/2 (Add x y); law/2 (And (Or x y) (Less (Negate x) 1)); (f 1 2); (Negate 3); m.wasm";
    assert_eq!(shapes(text), expected);
    assert_eq!(shapes(&format!("\u{feff}{}", text.replace('\n', "\r\n").replace("law", "LAW"))), expected);
}

#[test]
fn a_mistake_is_marked_with_its_line_and_column() {
    assert!(complaint("f(x) := x\nlaw f(x) = 1").contains("test:2:10"));
    assert!(complaint("law 1 < x < 3").contains("do not chain"));
    assert!(complaint("law x +\n").contains("test:1:8"));
    assert!(complaint("law x /* é").contains("never closed"));
    assert!(complaint(&"(".repeat(100_000)).contains("at most 200"));
    assert!(complaint(&format!("1{}", "+1".repeat(100_000))).contains("at most 1000"));
}
