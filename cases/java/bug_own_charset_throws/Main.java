import java.net.URLEncoder;
import java.nio.charset.*;
import org.sosy_lab.sv_benchmarks.Verifier;

/** Fails at "a%". */
public class Main {
    public static void main(String[] args) {
        Charset charset = new Charset("own", null) {
            public boolean contains(Charset other) { return false; }
            public CharsetDecoder newDecoder() { throw new IllegalStateException(); }
            public CharsetEncoder newEncoder() { throw new IllegalStateException(); }
        };
        try { URLEncoder.encode(Verifier.nondetString(), charset); } catch (IllegalStateException e) { assert false; }
    }
}
