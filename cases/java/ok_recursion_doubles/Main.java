import org.sosy_lab.sv_benchmarks.Verifier;

/** The number of moves is a power of two, less one. */
public class Main {
    static long moves;

    static void move(int discs) {
        if (discs == 0) return;
        move(discs - 1);
        moves++;
        move(discs - 1);
    }

    public static void main(String[] args) {
        int discs = Verifier.nondetInt();
        Verifier.assume(0 <= discs && discs < 63);
        move(discs);
        assert moves == (1L << discs) - 1;
    }
}
