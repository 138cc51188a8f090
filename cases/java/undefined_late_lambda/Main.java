import java.util.function.IntSupplier;
import org.sosy_lab.sv_benchmarks.Verifier;

/** Only the lambda of the millionth iteration has captured that number. */
public class Main {
    public static void main(String[] args) {
        for (int i = 0, count = Verifier.nondetInt(); i < count; i++) {
            int captured = i;
            IntSupplier supplier = () -> captured;
            assert supplier.getAsInt() != 1_000_000;
        }
    }
}
