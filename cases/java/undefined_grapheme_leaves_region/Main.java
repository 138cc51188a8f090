import java.util.regex.*;
import org.sosy_lab.sv_benchmarks.Verifier;

/** Fails at a pair of surrogates. */
public class Main {
    public static void main(String[] args) {
        String text = Verifier.nondetString();
        if (text.length() < 2) return;
        Matcher matcher = Pattern.compile("\\X").matcher(text).region(0, 1);
        if (matcher.find()) assert matcher.end() <= 1;
    }
}
