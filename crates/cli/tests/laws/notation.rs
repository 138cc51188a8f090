use crate::{inline, verdicts};

fn value(code: &str) -> String {
    let ran = inline("run", code, &[]);
    assert_eq!(ran.status, 0, "{code}: {}", ran.err);
    ran.out.trim().into()
}

#[test]
fn built_ins_bits_lets_and_indices_have_their_values() {
    for (code, expected) in [
        ("[abs(-2), min(3, -1, 2), max([4 9 2]), sum([1 2 3]), sum([])]", "[2 -1 9 6 0]"),
        ("[abs(-0.0), min(1, 0.5), max([1.5 2]), sum([0.5 0.25])]", "[0.0 0.5 2.0 0.75]"),
        ("max(1, 0/0)", "NaN"),
        ("map(abs, [-1 2]) == abs [-1 2]", "1"),
        ("[12 & 10, 12 | 10, 12 xor 10, ~5, -7 >> 1, 3 << 2, -6 & 255]", "[8 14 6 -6 -4 12 250]"),
        ("(2^100 + 5 & -2^64 - 2) - 2^100", "4"),
        ("second(xs) := xs[1]; [second([4 5 6]), [7 8][0], rest([1 2 3])[3 - 2]]", "[5 7 3]"),
        ("let x = 2, y = x * x in let x = y + 1 in x * y", "20"),
        // The value is computed once.
        ("twice(n) := n == 0 ? 1 : let half = twice(n - 1) in half + half; twice(70) == 2^70", "1"),
    ] {
        assert_eq!(value(code), expected, "{code}");
    }
    for code in ["[1 2][2]", "[1 2][-1]", "1 << -1", "1 >> -1", "min([])", "let unused = 1 div 0 in 1"] {
        assert!(inline("run", code, &[]).err.contains("trap"), "{code}");
    }
    for (code, complaint) in [("1.5 & 1", "expected an Int"), ("abs(1, 2)", "takes 1"), ("let x = 1 x", "`in`")] {
        inline("run", code, &[]).assert_refused(complaint);
    }
}

#[test]
fn a_files_own_names_and_comments_keep_their_meaning() {
    for (code, expected) in [
        (
            "abs(x) := x + 100; min(a) := a; max := 7; sum(a, b) := a - b; [abs(-1), min(3), max, sum(5, 1)]",
            "[99 3 7 4]",
        ),
        ("let(in) := in + 1; xor(a, b) := a != b; [let(1), xor(1, 0)]", "[2 1]"),
        ("let := 4; let - 1", "3"),
        ("square(x) := x * x; at_three(f) := f[3]; at_three(square)", "[9]"),
        ("size(x) := x < 0 ? -x : x // abs(x)\nhead(xs) := first(xs) // xs[0]\nsize(head([-3])) // 1 & 2", "3"),
    ] {
        assert_eq!(value(code), expected, "{code}");
    }
    let laws = "law min <= max => max - min >= 0; law let + 1 > let\nlaw any:\n  for abs: fn\n  abs(x) >= 0";
    assert_eq!(verdicts(&inline("verify", laws, &["--json"])), ["proved", "proved", "refuted"]);
    for code in ["f(n, k) := abs(n) // abs(k)", "f(n) := let k = 2 in n // k"] {
        inline("verify", code, &[]).assert_refused("ambiguous");
    }
}

#[test]
fn laws_in_these_notations_are_decided() {
    let laws = "clamp(x, lo, hi) := max(lo, min(x, hi))
law lo <= hi => let y = clamp(x, lo, hi) in lo <= y and y <= hi
law x xor y xor y == x and x & (y | z) == (x & y | x & z)
law x >= 0 => x & y <= x
law x & 255 == x - (x >> 8 << 8)
law 0 <= i and i < length(xs) => xs[i] <= max(xs)
law mask == 255 => x & mask <= 255
law x >> 1 == x div 2
law x | y == x + y
law xs[0] == first(xs)
law let y = x * x in y < 0 => 0";
    let expected = [&["proved"; 6][..], &["refuted"; 3], &["vacuous"]].concat();
    assert_eq!(verdicts(&inline("verify", laws, &["--json"])), expected);
}
