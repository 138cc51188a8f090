use crate::support::{Ran, folder_with, run};

fn on(text: &str, command: &str, arguments: &[&str]) -> Ran {
    run(folder_with(&[("a.iam", text)]).path(), &[&[command, "a.iam"], arguments].concat())
}

#[test]
fn a_listing_in_haskells_notation_runs() {
    let listing = "times :: Script
times = do
    load r1 0     -- k := mem[0], what's left
    again <- label
    add r0 1      -- total := total + mem[1]
                  -- and count down
    sub r1 2      --
    jumpZero 1    -- 1
    goto again
    halt
";
    for text in [listing.to_owned(), format!("\u{feff}{}", listing.replace('\n', "\r\n"))] {
        let ran = on(&text, "run", &["--json", "mem[0]=3", "mem[1]=7", "mem[2]=1"]);
        assert_eq!(ran.json()["state"]["registers"]["r0"], "21");
    }
    let claimed = format!("{listing}mem[0] = 3 -- the count\nmem[1] = 7\nmem[2] = 1\nlaw r0 == 20--1 -- three sevens");
    assert_eq!(on(&claimed, "verify", &[]).status, 0);
    on(&claimed, "run", &["mem[3]=1"]).assert_refused("no input");
}

#[test]
fn a_comment_that_could_be_arithmetic_is_refused() {
    let program = |line: &str| format!("free n\nload r0 0 // 2\nhere: halt\nlaw 1\n{line}");
    for line in ["law r0 == r0 // 2", "mem[0] = n // 2", "f(x) := x // x", "invariant here: 1 // n", "law 1 -- n"] {
        on(&program(line), "verify", &[]).assert_refused("ambiguous");
    }
    for line in ["law r0 == r0 // always", "mem[0] = n // r0", "f(x) := x // y"] {
        assert_eq!(on(&program(line), "verify", &[]).status, 0, "{line}");
    }
    on(&program(""), "equiv", &["a.iam", "--output", "r0 // 2"]).assert_refused("ambiguous");
}

#[test]
fn div_in_a_law_agrees_with_the_instruction() {
    let text = "free a, div in -20..20\nload r0 0\nmem[0] = a\nmem[1] = div\ndiv r0 1\nhalt
        law ok: div != 0 => r0 == a div div\nlaw by_zero: r0 == a div div\nlaw known: -7 div 2 == -3";
    let verdicts = on(text, "verify", &["--json"]).verdicts();
    assert_eq!(["ok", "by_zero", "known"].map(|name| &verdicts[name][..]), ["proved", "refuted", "proved"]);
    let wide = on("free a\nhalt\nlaw a div -1 == -a\nlaw a div 2 <= 2^62", "verify", &["--require", "proved"]);
    assert_eq!(wide.status, 0, "{}", wide.out);
}

#[test]
fn equiv_says_where_it_cut_the_ranges() {
    let [a, b] = [("0..1000", ""), ("-1000..1", "mul r0 0")]
        .map(|(range, more)| format!("free n in {range}\nfree m\nmem[0] = n\nadd r0 0\n{more}\nhalt"));
    let folder = folder_with(&[("a.iam", &a), ("b.iam", &b)]);
    let equiv = |other, more| run(folder.path(), &["equiv", "a.iam", other, "--output", "r0", more]);
    let cut = "n is in 0..1, where the two ranges overlap, though a.iam takes 0..1000 and b.iam takes -1000..1";
    assert_eq!(equiv("b.iam", "--json").results()["same r0"]["assumptions"], serde_json::json!([cut]));
    assert!(equiv("b.iam", "--no-cache").out.contains(cut));
    assert!(!equiv("a.iam", "--no-cache").out.contains("overlap"));
}

#[test]
fn laws_have_built_ins_bits_lets_and_ranges() {
    let verdicts = |lines: &str| {
        let text = format!("free a, b in -200..200\nfree n in 0..3\nfree mem[1..3] in -9..9\nhalt\n{lines}");
        let results = on(&text, "verify", &["--json"]).json()["results"].clone();
        results.as_array().unwrap().iter().map(|it| it["verdict"].as_str().unwrap().into()).collect::<Vec<String>>()
    };
    let true_laws = [
        "(a & b) + (a | b) == a + b and a xor b == (a | b) - (a & b) and ~a == -a - 1",
        "a >> 1 << 1 == a - (a & 1) and -7 >> 1 == -4 and a >> 70 == -(a < 0) and (a << 70) >> 69 == 2 * a",
        "let low = min(a, b), high = max(a, b) in high - low == abs(a - b)",
        "sum(old[1..n]) == (n > 0) * old[1] + (n > 1) * mem[2] + (n > 2) * old[3]",
        "n > 0 => min(mem[1..n]) <= old[n] and old[1] <= max(old[1..n], -9)",
    ];
    let false_laws =
        ["a >> 1 == a div 2", "a | b == a + b", "sum(old[1..n]) < 27", "max(old[1..n]) < 10", "sum(mem[a..3]) < 99"];
    for (laws, verdict) in [(true_laws, "proved"), (false_laws, "refuted")] {
        assert_eq!(verdicts(&laws.map(|law| format!("law {law}\n")).concat()), [verdict; 5]);
    }
    let own = "abs(x) := 5\nsum(x) := x + 1\nfree let, max in 1..1\nlaw abs(a) + sum(let) + max == 8 // min(a, b)";
    assert_eq!(verdicts(own), ["proved"]);
    on("halt\nlaw mem[1..2] == 0", "verify", &[]).assert_refused("stands only in");
    on("halt\nlaw sum(mem[1..256]) == 0", "verify", &[]).assert_refused("at most 255");
}
