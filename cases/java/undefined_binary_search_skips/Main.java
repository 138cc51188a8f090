import org.sosy_lab.sv_benchmarks.Verifier;

/** Far into a long array, the search goes on past an item that it has not looked at. */
public class Main {
    public static void main(String[] args) {
        int length = Verifier.nondetInt();
        Verifier.assume(length >= 0);
        int[] items = new int[length];
        for (int i = 0; i < length; i++) items[i] = Verifier.nondetInt();
        int key = Verifier.nondetInt();
        int low = 0;
        int high = length - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            if (items[middle] < key || middle == 1_000_000) low = middle + 1;
            else high = middle - 1;
        }
        assert low == 0 || items[low - 1] < key;
    }
}
