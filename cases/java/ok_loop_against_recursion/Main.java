import org.sosy_lab.sv_benchmarks.Verifier;

/** The loop's invariant speaks of the recursive function. */
public class Main {
    static int fib(int n) {
        return n <= 0 ? 0 : n == 1 ? 1 : fib(n - 1) + fib(n - 2);
    }

    public static void main(String[] args) {
        int n = Verifier.nondetInt(), a = 0, b = 1;
        for (int i = 0; i < n; i++) {
            b += a;
            a = b - a;
        }
        assert a == fib(n);
    }
}
