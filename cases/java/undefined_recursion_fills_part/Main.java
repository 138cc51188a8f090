import org.sosy_lab.sv_benchmarks.Verifier;

/** The recursion stops at the cell 3,000. */
public class Main {
    static void fill(int[] cells, int from, int value) {
        if (from >= cells.length || from == 3000) return;
        cells[from] = value;
        fill(cells, from + 1, value);
    }

    public static void main(String[] args) {
        int length = Verifier.nondetInt(), at = Verifier.nondetInt(), value = Verifier.nondetInt();
        Verifier.assume(0 <= at && at < length);
        int[] cells = new int[length];
        fill(cells, 0, value);
        assert cells[at] == value;
    }
}
