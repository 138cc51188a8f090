//! Where the class library could hide a failure: state that no boot sequence set up, models, and `Math`.

use crate::program;
use crate::support::{everypath, finish, folder_with, repository};

const NEEDLE: &str = "assert Verifier.nondetInt() != 99537187;";

/// The verdict on `assert` and the reason, for each body. One compilation serves them all.
fn verify(version: u32, members: &str, bodies: &[&str]) -> Vec<(String, String)> {
    let methods = bodies
        .iter()
        .enumerate()
        .map(|(number, body)| format!("static void m{number}() throws Exception {{ {body} }}\n"));
    let main =
        program("").replace("class Main {", &format!("class Main {{ {members}\n{}", methods.collect::<String>()));
    let folder = folder_with(&[("Main.java", &main)]);
    let verify = |number: usize| {
        let mut command = everypath(folder.path(), &["verify", "--json", "--property", "assert", "--timeout", "20"]);
        command.args(["--cache-dir", "cache", "--entry", &format!("Main.m{number}")]);
        let result =
            &finish(command.env("JAVA_HOME", repository(&format!(".tools/jdk-{version}/lib/jvm")))).results()["assert"];
        (result["verdict"].as_str().unwrap().to_owned(), result["reason"].as_str().unwrap().to_owned())
    };
    (0..bodies.len()).map(verify).collect()
}

/// On both JDKs.
#[track_caller]
pub fn expect(members: &str, cases: &[(&str, &str)]) {
    for version in [17, 21] {
        let bodies: Vec<&str> = cases.iter().map(|case| case.1).collect();
        for ((verdict, reason), (expected, body)) in verify(version, members, &bodies).iter().zip(cases) {
            assert!(format!("{verdict}: {reason}").contains(expected), "JDK {version}: {body} is {verdict}: {reason}");
        }
    }
}

#[test]
fn state_that_nothing_set_up_is_a_gap() {
    let unset = "whose set-up is not modelled";
    expect(
        "",
        &[
            (unset, "assert Thread.currentThread().getName() == null;"),
            (unset, "assert Thread.getDefaultUncaughtExceptionHandler() == null;"),
            (unset, "assert java.nio.file.Path.of(\"a\").toAbsolutePath() == null;"),
            (unset, "assert new java.io.InputStreamReader(System.in).getEncoding() == null;"),
            (unset, "assert new java.net.Socket().isClosed();"),
            ("refuted", &format!("assert \"a\".compareToIgnoreCase(\"B\") < 0; {NEEDLE}")),
            ("refuted", &format!("new java.io.BufferedWriter(new java.io.OutputStreamWriter(System.out)); {NEEDLE}")),
            ("proved", "assert java.nio.charset.Charset.forName(\"ISO-8859-1\").name().length() == 10;"),
        ],
    );
}

#[test]
fn no_failure_hides_in_an_initialiser_a_cause_or_an_assertion() {
    let members = "static Bad escaped;
        static class Bad {
          static int v = 3;
          static { escaped = new Bad(); if (Verifier.nondetInt() == 99537187) throw new RuntimeException(); }
          int get() { return v; }
        }
        static class Loud extends Exception {
          public String getMessage() { assert Verifier.nondetInt() != 99537187; return null; }
        }";
    expect(
        members,
        &[
            (
                "refuted",
                "try { new Bad(); } catch (ExceptionInInitializerError e) {}
                 try { escaped.get(); } catch (NoClassDefFoundError e) { assert false; }",
            ),
            ("refuted", "new RuntimeException(new Loud()).printStackTrace();"),
            (
                "refuted",
                "int x = Verifier.nondetInt();
                 try { assert switch (x & 1) { case 0 -> true; case 1 -> x != 99537187; default -> throw new AssertionError(); }; }
                 catch (AssertionError e) {}",
            ),
            ("proved", "try { if (Verifier.nondetBoolean()) assert Bad.class != null; else throw new AssertionError(); } catch (AssertionError e) {}"),
        ],
    );
}

#[test]
fn strict_math_is_exact_and_math_is_open() {
    let open = "only for some";
    expect(
        "",
        &[
            ("proved", "assert StrictMath.tanh(0.3) == 0.2913126124515909;"),
            (
                "proved",
                "double x = Verifier.nondetDouble(); Verifier.assume(x == 0.3); assert StrictMath.tanh(x) == 0.2913126124515909;",
            ),
            (
                "proved",
                "assert Math.sin(1) > 0.84 && Math.pow(2, 10) == 1024 && Math.log10(1000) == 3 && Math.exp(0) == 1;",
            ),
            ("proved", "double x = Verifier.nondetDouble(); assert !(Math.cos(x) > 1);"),
            (open, "assert Math.sin(1) == 0.8414709848078965;"),
            (open, "assert Math.exp(1) == StrictMath.exp(1) || Math.exp(1) == Math.nextDown(StrictMath.exp(1));"),
            ("refuted", "assert !(Math.sin(Verifier.nondetDouble()) > 0.999);"),
            ("refuted", "double x = Verifier.nondetDouble(); assert !(x > 0 && x < 9 && Math.exp(x) > Math.E);"),
        ],
    );
}
