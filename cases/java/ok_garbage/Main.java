import org.sosy_lab.sv_benchmarks.Verifier;

/** Each iteration makes objects that the next does not use. */
public class Main {
    static class Node {
        int value;
        Node next;
    }

    public static void main(String[] args) {
        int n = Verifier.nondetInt(), sum = 0;
        for (int i = 0; i < n; i++) {
            Node node = new Node();
            int[] pair = {node.value, 2};
            sum += pair[0] + pair[1];
        }
        assert n < 0 || sum == 2 * n;
    }
}
