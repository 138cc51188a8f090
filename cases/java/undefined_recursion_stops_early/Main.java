import org.sosy_lab.sv_benchmarks.Verifier;

/** At a depth of 3,000 the recursion puts the new node in the wrong place. */
public class Main {
    record Entry(int rank, Entry rest) {}

    static Entry add(int rank, Entry entries, int depth) {
        if (entries != null && entries.rank() > rank && depth != 3000) return new Entry(entries.rank(), add(rank, entries.rest(), depth + 1));
        return new Entry(rank, entries);
    }

    public static void main(String[] args) {
        Entry best = null;
        for (int left = Verifier.nondetInt(); left > 0; left--) best = add(Verifier.nondetInt(), best, 0);
        for (Entry at = best; at != null; at = at.rest()) assert at.rest() == null || at.rest().rank() <= at.rank();
    }
}
