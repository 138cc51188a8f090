import java.util.*;
import org.sosy_lab.sv_benchmarks.Verifier;

/** The array is replaced by a longer one whenever it is full. */
public class Main {
    public static void main(String[] args) {
        int[] items = new int[1];
        int size = 0;
        while (size < 1_000_000 && Verifier.nondetBoolean()) {
            if (size == items.length) items = Arrays.copyOf(items, 2 * size);
            items[size++] = 7;
        }
        assert size <= items.length;
    }
}
