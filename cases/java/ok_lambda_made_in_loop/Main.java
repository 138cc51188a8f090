import java.util.function.IntSupplier;
import org.sosy_lab.sv_benchmarks.Verifier;

/** A lambda that any iteration makes keeps what it has captured. */
public class Main {
    public static void main(String[] args) {
        for (int i = 0, count = Verifier.nondetInt(); i < count; i++) {
            int captured = i;
            IntSupplier supplier = () -> captured;
            assert supplier.getAsInt() == i;
        }
    }
}
