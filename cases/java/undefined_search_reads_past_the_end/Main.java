import java.util.regex.*;
import org.sosy_lab.sv_benchmarks.Verifier;

/** Fails at "aa". */
public class Main {
    public static void main(String[] args) {
        Matcher m = Pattern.compile("a*(?!\\b{g})").matcher(Verifier.nondetString());
        try { m.find(); m.find(); m.find(); } catch (StringIndexOutOfBoundsException e) { assert false; }
    }
}
