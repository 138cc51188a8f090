import org.sosy_lab.sv_benchmarks.Verifier;

/** No run of this ends in time, and the result overflows from 47 on. */
public class Main {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    public static void main(String[] args) {
        int n = Verifier.nondetInt();
        Verifier.assume(0 <= n && n <= 46);
        assert fib(n) >= 0;
    }
}
