import java.util.*;
import org.sosy_lab.sv_benchmarks.Verifier;

/** The JDK's linked list. */
public class Main {
    public static void main(String[] args) {
        int n = Verifier.nondetInt();
        Verifier.assume(n >= 0);
        LinkedList<Integer> list = new LinkedList<>();
        for (int i = 0; i < n; i++) list.add(i);
        assert list.size() == n;
    }
}
