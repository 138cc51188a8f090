package everypath;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import org.sosy_lab.sv_benchmarks.Verifier;

/** Jazzer's source of data, with an input for each answer. Once the rest has been taken, every answer is the least. */
public final class FuzzedData implements FuzzedDataProvider {
  private boolean isEmpty;
  private int remaining = Integer.MAX_VALUE;

  private static void check(boolean isValid) {
    if (!isValid) throw new IllegalArgumentException("min must be <= max, and maxLength must not be negative");
  }

  private int length(int most) {
    check(most >= 0);
    return consumeInt(0, most);
  }

  public boolean consumeBoolean() { return !isEmpty && Verifier.nondetBoolean(); }
  public byte consumeByte() { return isEmpty ? Byte.MIN_VALUE : Verifier.nondetByte(); }
  public short consumeShort() { return isEmpty ? Short.MIN_VALUE : Verifier.nondetShort(); }
  public char consumeChar() { return isEmpty ? 0 : Verifier.nondetChar(); }
  public int consumeInt() { return isEmpty ? Integer.MIN_VALUE : Verifier.nondetInt(); }
  public long consumeLong() { return isEmpty ? Long.MIN_VALUE : Verifier.nondetLong(); }
  public float consumeFloat() { return isEmpty ? 0 : Verifier.nondetFloat(); }
  public double consumeDouble() { return isEmpty ? 0 : Verifier.nondetDouble(); }
  public byte consumeByte(byte least, byte most) { return (byte) consumeInt(least, most); }
  public short consumeShort(short least, short most) { return (short) consumeInt(least, most); }
  public char consumeChar(char least, char most) { return (char) consumeInt(least, most); }
  public float consumeRegularFloat() { return consumeRegularFloat(-Float.MAX_VALUE, Float.MAX_VALUE); }
  public float consumeProbabilityFloat() { return consumeRegularFloat(0, 1); }
  public double consumeRegularDouble() { return consumeRegularDouble(-Double.MAX_VALUE, Double.MAX_VALUE); }
  public double consumeProbabilityDouble() { return consumeRegularDouble(0, 1); }

  public int consumeInt(int least, int most) {
    check(least <= most);
    int value = isEmpty ? least : Verifier.nondetInt();
    Verifier.assume(least <= value && value <= most);
    return value;
  }

  public long consumeLong(long least, long most) {
    check(least <= most);
    long value = isEmpty ? least : Verifier.nondetLong();
    Verifier.assume(least <= value && value <= most);
    return value;
  }

  public float consumeRegularFloat(float least, float most) {
    check(!(least > most));
    float value = isEmpty ? least : Verifier.nondetFloat();
    Verifier.assume(least <= value && value <= most);
    return value;
  }

  public double consumeRegularDouble(double least, double most) {
    check(!(least > most));
    double value = isEmpty ? least : Verifier.nondetDouble();
    Verifier.assume(least <= value && value <= most);
    return value;
  }

  public char consumeCharNoSurrogates() {
    char value = consumeChar();
    Verifier.assume(!Character.isSurrogate(value));
    return value;
  }

  public boolean[] consumeBooleans(int most) {
    boolean[] values = new boolean[length(most)];
    for (int i = 0; i < values.length; i++) values[i] = consumeBoolean();
    return values;
  }

  public byte[] consumeBytes(int most) {
    byte[] values = new byte[length(most)];
    for (int i = 0; i < values.length; i++) values[i] = consumeByte();
    return values;
  }

  public short[] consumeShorts(int most) {
    short[] values = new short[length(most)];
    for (int i = 0; i < values.length; i++) values[i] = consumeShort();
    return values;
  }

  public int[] consumeInts(int most) {
    int[] values = new int[length(most)];
    for (int i = 0; i < values.length; i++) values[i] = consumeInt();
    return values;
  }

  public long[] consumeLongs(int most) {
    long[] values = new long[length(most)];
    for (int i = 0; i < values.length; i++) values[i] = consumeLong();
    return values;
  }

  public String consumeString(int most) {
    check(most >= 0);
    String value = isEmpty ? "" : Verifier.nondetString();
    Verifier.assume(value.length() <= most);
    return value;
  }

  public String consumeAsciiString(int most) {
    String value = consumeString(most);
    for (int i = 0; i < value.length(); i++) Verifier.assume(value.charAt(i) < 128);
    return value;
  }

  private <T> T last(T value) {
    isEmpty = true;
    return value;
  }

  public byte[] consumeRemainingAsBytes() { return last(consumeBytes(remaining)); }
  public String consumeRemainingAsString() { return last(consumeString(remaining)); }
  public String consumeRemainingAsAsciiString() { return last(consumeAsciiString(remaining)); }

  public int remainingBytes() {
    remaining = length(remaining);
    isEmpty = remaining == 0;
    return remaining;
  }
}
