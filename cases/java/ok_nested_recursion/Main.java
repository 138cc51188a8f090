import org.sosy_lab.sv_benchmarks.Verifier;

/** McCarthy's function. Its contract comes from the assertion. */
public class Main {
    static int f(int x) {
        return x > 100 ? x - 10 : f(f(x + 11));
    }

    public static void main(String[] args) {
        int x = Verifier.nondetInt();
        assert f(x) == (x > 101 ? x - 10 : 91);
    }
}
