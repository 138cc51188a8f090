import org.sosy_lab.sv_benchmarks.Verifier;

/** From 100,000 rows on, the last one is also the first. */
public class Main {
    public static void main(String[] args) {
        int rows = Verifier.nondetInt(), columns = Verifier.nondetInt();
        Verifier.assume(rows > 0 && columns > 0);
        int[][] table = new int[rows][columns];
        if (rows >= 100_000) table[rows - 1] = table[0];
        table[rows - 1][0] = 5;
        assert rows == 1 || table[0][0] == 0;
    }
}
