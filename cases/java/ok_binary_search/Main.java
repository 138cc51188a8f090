import java.util.Arrays;
import org.sosy_lab.sv_benchmarks.Verifier;

/** The JDK's search finds the key, or a place between a smaller and a larger item. */
public class Main {
    public static void main(String[] args) {
        int length = Verifier.nondetInt();
        Verifier.assume(length >= 0);
        int[] items = new int[length];
        for (int i = 0; i < length; i++) items[i] = Verifier.nondetInt();
        int key = Verifier.nondetInt();
        int found = Arrays.binarySearch(items, key);
        if (found >= 0) {
            assert items[found] == key;
        } else {
            int place = -found - 1;
            assert place == 0 || items[place - 1] < key;
            assert place == length || items[place] > key;
        }
    }
}
