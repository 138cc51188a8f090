import tools.aqua.concolic.Verifier;

/** One word in a message is enough to break the filter. */
public class Main {
    public static void main(String[] args) {
        String message = Verifier.nondetString();
        assert !message.contains("whoopsy");
    }
}
