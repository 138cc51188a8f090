import org.sosy_lab.sv_benchmarks.Verifier;

/** No value is less than that of the last cell, so the recursion never walks off the list. */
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
            while (Verifier.nondetBoolean()) top.put(Verifier.nondetInt());
        } catch (NullPointerException e) {
            assert false;
        }
    }
}
