import java.util.regex.Pattern;
import org.sosy_lab.sv_benchmarks.Verifier;

/** Fails at "a". */
public class Main {
    public static void main(String[] args) {
        Pattern pattern = Pattern.compile("\\ba{2147483647}bbbb");
        try { pattern.matcher(Verifier.nondetString()).find(); } catch (StringIndexOutOfBoundsException e) { assert false; }
    }
}
