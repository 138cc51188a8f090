use crate::programs::{Condition, Expression, FUNCTIONS, Function, Statement};
use crate::{
    BACKEND, Claim, Family, INDUCTIVE, Judge, OBJECTS, Outcome, PLAIN, Y, compare, objects, recursive_objects,
};
use everypath_java::{JavaSuite, Outputs, Request};
use std::ops::Range;
use std::process::Command;

fn expression(it: &Expression) -> String {
    match it {
        Expression::Constant(value) => format!("({value})"),
        Expression::Variable(name) => (*name).into(),
        Expression::Global => "global".into(),
        Expression::Element(index) => format!("cells[{}]", expression(index)),
        Expression::Binary((sign, _), pair) => format!("({} {sign} {})", expression(&pair[0]), expression(&pair[1])),
        Expression::Narrow(value) => format!("((byte) {})", expression(value)),
        Expression::Call(function, pair) => format!("f{function}({}, {})", expression(&pair[0]), expression(&pair[1])),
    }
}

fn condition(Condition((sign, _), [left, right]): &Condition) -> String {
    format!("({} {sign} {})", expression(left), expression(right))
}

fn block(statements: &[Statement]) -> String {
    let statement = |statement: &Statement| match statement {
        Statement::Assign(name, value) => format!("{name} = {};", expression(value)),
        Statement::SetGlobal(value) => format!("global = {};", expression(value)),
        Statement::Store([index, value]) => format!("cells[{}] = {};", expression(index), expression(value)),
        Statement::If(test, [then, otherwise]) => {
            format!("if {} {} else {}", condition(test), block(then), block(otherwise))
        }
        Statement::Loop(count, body) => {
            format!("for (int i = 0, n = {}; i < n; i++) {}", expression(count), block(body))
        }
        Statement::ReturnIf(test, value) => format!("if {} return {};", condition(test), expression(value)),
    };
    format!("{{ {} }}", statements.iter().map(statement).collect::<Vec<_>>().join("\n"))
}

fn class(family: &Family, seed: u64) -> String {
    let function = |(number, Function { body, result }): (usize, &Function)| {
        format!(
            "static int f{number}(int x, int y) {{ int a = 0, b = 0; {} return {}; }}\n",
            block(body),
            expression(result)
        )
    };
    let (functions, last): (String, _) =
        ((family.functions)(seed).iter().enumerate().map(function).collect(), FUNCTIONS - 1);
    let (name, cells) = (seed % family.batch, family.cells);
    format!(
        "class P{name} {{ static int global; static int[] cells;\n{functions}
           static int run(int x, int y) {{
             global = 1; cells = new int[{cells}];
             try {{ return f{last}(x, y); }} catch (RuntimeException e) {{ return global + 99; }} }} }}\n"
    )
}

fn try_out(judge: &Judge, seeds: Range<u64>, class: fn(&Family, u64) -> String) -> Vec<(bool, Outcome)> {
    let family @ Family { x, batch, .. } = judge.family;
    let every_input =
        format!("for (int x = {}; x < {}; x++) for (int y = {}; y < {}; y++)", x.start, x.end, Y.start, Y.end);
    let print = |name| format!("{every_input} all.append(P{name}.run(x, y)).append(' '); all.append('\\n');\n");
    let oracle = format!(
        "class Oracle {{ public static void main(String[] words) {{ var all = new StringBuilder(); {} System.out.print(all); }} }}",
        (0..*batch).map(print).collect::<String>()
    );
    let folder = judge.folder.path();
    judge.write("Oracle.java", oracle + &seeds.clone().map(|seed| class(family, seed)).collect::<String>());
    let tool = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        // The optimising compiler would double the cost of runs this short.
        command.env("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        let done = command.args(&words[1..]).current_dir(folder).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    };
    tool(&["javac", "Oracle.java"]);
    let claim = |(seed, line): (u64, &str)| {
        (family.claim)(&line.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<i32>>(), seed)
    };
    let claims: Vec<Claim> = seeds.clone().zip(tool(&["java", "Oracle"]).lines()).map(claim).collect();
    // With the error caught, a counterexample is not repeated on `java`, which would take most of the time.
    let check = |(name, Claim { low, high, absent, .. }): (u64, &Claim)| {
        format!(
            "class C{name} {{ static void check(int x, int y) {{
               if (x < {} || x >= {} || y < {} || y >= {}) return;
               int result = P{name}.run(x, y);
               try {{ assert {low} <= result && result <= {high} && result != {absent}; }} catch (AssertionError e) {{}} }} }}\n",
            x.start, x.end, Y.start, Y.end
        )
    };
    judge.write("Checks.java", (0..).zip(&claims).map(check).collect::<String>());
    tool(&["javac", "-cp", ".", "Checks.java"]);
    let verify = |(seed, claim): (u64, Claim)| {
        let files = [("P", ""), ("C", ""), ("P", "$Node")]
            .map(|(letter, inner)| format!("{letter}{}{inner}.class", seed % batch));
        let files = Vec::from_iter(files.iter().map(String::as_str).filter(|file| folder.join(file).exists()));
        let entry = format!("C{}.check", seed % batch);
        let paths = files.iter().map(|file| folder.join(file)).collect();
        let request =
            Request { paths, entry: Some(entry.clone()), properties: vec!["assert".into()], ..Request::default() };
        let outcome =
            judge.decide(seed, &[&files[..], &["--entry", &entry, "--property", "assert"]].concat(), |options| {
                Box::new(JavaSuite::open(&request, &Outputs::default(), &BACKEND, &options).unwrap().remove(0))
            });
        (claim.is_true, outcome)
    };
    seeds.zip(claims).map(verify).collect()
}

#[test]
fn verdicts_agree_with_java() {
    compare("JVM", &PLAIN, |judge, seeds| try_out(judge, seeds, class));
}

#[test]
fn recursions_and_arrays_agree_with_java() {
    compare("JVM with recursion and arrays", &INDUCTIVE, |judge, seeds| try_out(judge, seeds, class));
}

#[test]
fn linked_objects_agree_with_java() {
    let class = |family: &Family, seed| objects::class(seed % family.batch, seed);
    compare("JVM with linked objects", &OBJECTS, move |judge, seeds| try_out(judge, seeds, class));
}

#[test]
fn recursions_over_objects_agree_with_java() {
    let class = |family: &Family, seed| recursive_objects::class(seed % family.batch, seed);
    compare("JVM with recursions over objects", &OBJECTS, move |judge, seeds| try_out(judge, seeds, class));
}
