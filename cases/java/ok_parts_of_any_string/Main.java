import org.sosy_lab.sv_benchmarks.Verifier;

/** No part is null, however many there are. */
public class Main {
    public static void main(String[] args) {
        for (String part : Verifier.nondetString().split(", *")) assert part != null;
    }
}
