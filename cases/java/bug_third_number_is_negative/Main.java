import java.math.BigInteger;
import org.sosy_lab.sv_benchmarks.Verifier;

/** Only text that begins with three numbers gets as far as the assertion. */
public class Main {
    public static void main(String[] args) {
        String[] words = Verifier.nondetString().split("\\s+");
        BigInteger stock = new BigInteger(words[0]).add(new BigInteger(words[1]));
        assert stock.add(new BigInteger(words[2])).compareTo(stock) >= 0;
    }
}
