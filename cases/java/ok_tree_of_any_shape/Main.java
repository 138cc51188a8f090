import org.sosy_lab.sv_benchmarks.Verifier;

/** One recursion builds a tree of any shape, and another visits all its nodes. */
public class Main {
    record Tree(int weight, Tree left, Tree right) {}

    static Tree grow(int depth) {
        if (Verifier.nondetBoolean()) return null;
        return new Tree(7, grow(depth + 1), grow(depth + 1));
    }

    static void check(Tree tree) {
        if (tree == null) return;
        assert tree.weight() == 7;
        check(tree.left());
        check(tree.right());
    }

    public static void main(String[] args) {
        check(grow(0));
    }
}
