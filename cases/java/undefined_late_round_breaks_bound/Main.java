import org.sosy_lab.sv_benchmarks.Verifier;

/** The millionth round lifts the level over its bound. */
public class Main {
    public static void main(String[] args) {
        int level = 0;
        for (int round = 0; Verifier.nondetBoolean(); round++) {
            while (Verifier.nondetBoolean()) level = level < 100 ? level + 1 : level - 1;
            if (round == 1_000_000) level++;
            assert level <= 100;
        }
    }
}
