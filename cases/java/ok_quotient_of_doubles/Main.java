import org.sosy_lab.sv_benchmarks.Verifier;

/** Only the size of the divisor matters, and not how it was computed. */
public class Main {
    public static void main(String[] args) {
        double rate = Verifier.nondetDouble() * Verifier.nondetDouble() / Verifier.nondetDouble() - 3.5;
        if (Math.abs(rate) > 2) assert (long) (1000 / rate) < 500;
    }
}
