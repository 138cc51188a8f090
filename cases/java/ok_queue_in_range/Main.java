import org.sosy_lab.sv_benchmarks.Verifier;

/** Each node goes behind the last, after one that holds nothing. */
public class Main {
    static class Node {
        int value;
        Node next;
    }

    public static void main(String[] args) {
        Node first = new Node(), last = first;
        while (Verifier.nondetBoolean()) {
            int value = Verifier.nondetInt();
            if (value < 1 || value > 9) continue;
            last = last.next = new Node();
            last.value = value;
        }
        for (Node at = first.next; at != null; at = at.next) assert at.value >= 1 && at.value <= 9;
    }
}
