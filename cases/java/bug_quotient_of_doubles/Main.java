import org.sosy_lab.sv_benchmarks.Verifier;

/** Fails where the rate is exactly two. */
public class Main {
    public static void main(String[] args) {
        double rate = Verifier.nondetInt() / 4096.0 - 3.5;
        if (Math.abs(rate) >= 2) assert (long) (1000 / rate) < 500;
    }
}
