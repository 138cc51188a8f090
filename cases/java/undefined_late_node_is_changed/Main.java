import org.sosy_lab.sv_benchmarks.Verifier;

/** The millionth iteration spoils the node before its own. */
public class Main {
    static class Node {
        int value;
        Node next;
    }

    public static void main(String[] args) {
        Node head = null;
        for (int i = 0; Verifier.nondetBoolean(); i++) {
            Node node = new Node();
            node.value = 1;
            node.next = head;
            if (i == 1_000_000) head.value = 0;
            head = node;
        }
        for (Node at = head; at != null; at = at.next) assert at.value == 1;
    }
}
