import org.sosy_lab.sv_benchmarks.Verifier;

/** Each row of a table has the same length, and is an array of its own. */
public class Main {
    public static void main(String[] args) {
        int rows = Verifier.nondetInt(), columns = Verifier.nondetInt();
        Verifier.assume(rows > 0 && columns > 0);
        int[][] table = new int[rows][columns];
        table[rows - 1][0] = 5;
        assert rows == 1 || table[0][0] == 0;
        try {
            for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++) table[i][j] = i + j;
        } catch (RuntimeException e) {
            assert false;
        }
    }
}
