import org.sosy_lab.sv_benchmarks.Verifier;

/** A recursion that copies the nodes before a new one keeps a list of any length in order. */
public class Main {
    record Entry(int rank, Entry rest) {}

    static Entry add(int rank, Entry entries) {
        if (entries != null && entries.rank() > rank) return new Entry(entries.rank(), add(rank, entries.rest()));
        return new Entry(rank, entries);
    }

    public static void main(String[] args) {
        Entry best = null;
        for (int left = Verifier.nondetInt(); left > 0; left--) best = add(Verifier.nondetInt(), best);
        for (Entry at = best; at != null; at = at.rest()) assert at.rest() == null || at.rest().rank() <= at.rank();
    }
}
