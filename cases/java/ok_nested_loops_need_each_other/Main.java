import org.sosy_lab.sv_benchmarks.Verifier;

/** The inner loop keeps the bound only if the outer one does, and the other way round. */
public class Main {
    public static void main(String[] args) {
        int level = 0;
        for (int round = 0; Verifier.nondetBoolean(); round++) {
            while (Verifier.nondetBoolean()) level = level < 100 ? level + 1 : level - 1;
            assert level <= 100;
        }
    }
}
