import org.sosy_lab.sv_benchmarks.Verifier;

/** The millionth iteration gives the first cell a limit, and makes it the last. */
public class Main {
    static class Cell {
        int limit = Integer.MIN_VALUE;
        Cell below;

        void put(int value) {
            if (value < limit) {
                below.put(value);
            } else {
                Cell moved = new Cell();
                moved.limit = limit;
                moved.below = below;
                limit = value;
                below = moved;
            }
        }
    }

    public static void main(String[] args) {
        Cell top = new Cell();
        try {
            for (int i = 0; Verifier.nondetBoolean(); i++) {
                if (i == 1_000_000) top.below = null;
                top.put(Verifier.nondetInt());
            }
        } catch (NullPointerException e) {
            assert false;
        }
    }
}
