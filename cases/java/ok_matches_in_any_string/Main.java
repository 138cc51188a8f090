import java.util.regex.*;
import org.sosy_lab.sv_benchmarks.Verifier;

/** Each match lies in the text. */
public class Main {
    public static void main(String[] args) {
        String text = Verifier.nondetString();
        Matcher matcher = Pattern.compile("(\\d+)-\\w").matcher(text);
        while (matcher.find()) assert matcher.group().length() <= text.length();
    }
}
