import org.sosy_lab.sv_benchmarks.Verifier;

/** Fails at "ab", which falls into four parts. */
public class Main {
    public static void main(String[] args) {
        String text = Verifier.nondetString();
        assert text.split("a*", -1).length <= text.length() + 1;
    }
}
