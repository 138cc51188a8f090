import org.sosy_lab.sv_benchmarks.Verifier;

/** From the millionth iteration on, two variables hold one object. */
public class Main {
    static class Node {
        int value;
        Node next;
    }

    public static void main(String[] args) {
        Node a = new Node(), b = new Node();
        for (int i = 0; Verifier.nondetBoolean(); i++) {
            a = new Node();
            b = i < 1_000_000 ? new Node() : a;
        }
        a.value = 1;
        b.value = 2;
        assert a.value == 1;
    }
}
