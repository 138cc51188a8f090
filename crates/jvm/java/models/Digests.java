package everypath;

import java.security.MessageDigest;
import java.security.Provider;
import java.util.Locale;

final class java_util_zip_CRC32 {
  static int update(int crc, int value) {
    int bits = ~crc ^ value & 0xff;
    for (int i = 0; i < 8; i++) bits = bits >>> 1 ^ 0xedb88320 & -(bits & 1);
    return ~bits;
  }

  static int updateBytes0(int crc, byte[] bytes, int offset, int count) {
    for (int i = 0; i < count; i++) crc = update(crc, bytes[offset + i]);
    return crc;
  }
}

final class java_util_zip_Adler32 {
  private static final int PRIME = 65521;

  static int update(int sums, int value) {
    int low = ((sums & 0xffff) + (value & 0xff)) % PRIME;
    return ((sums >>> 16) + low) % PRIME << 16 | low;
  }

  static int updateBytes(int sums, byte[] bytes, int offset, int count) {
    for (int i = 0; i < count; i++) sums = update(sums, bytes[offset + i]);
    return sums;
  }
}

/** The JDK's own algorithms run, without the list of providers that would find them. */
final class java_security_MessageDigest {
  static MessageDigest getInstance(String algorithm) {
    String name = switch (java.util.Objects.requireNonNull(algorithm, "null algorithm name").toUpperCase(Locale.ROOT)) {
      case "MD2" -> "MD2";
      case "MD5" -> "MD5";
      case "SHA", "SHA1", "SHA-1" -> "SHA";
      case "SHA-224" -> "SHA2$SHA224";
      case "SHA-256" -> "SHA2$SHA256";
      case "SHA-384" -> "SHA5$SHA384";
      case "SHA-512" -> "SHA5$SHA512";
      case "SHA3-256" -> "SHA3$SHA256";
      case "SHA3-512" -> "SHA3$SHA512";
      default -> throw Vm.unsupported("the digest " + algorithm + " is not modelled");
    };
    Object engine = Vm.reflect(Vm.findClass("sun.security.provider.".concat(name)), "<init>", "()V", new Object[0]);
    Class<?> digest = Vm.findClass("java.security.MessageDigest$Delegate$CloneableDelegate");
    Object[] operands = {engine, algorithm, Vm.allocate(Provider.class)};
    return (MessageDigest) Vm.reflect(digest, "<init>", "(Ljava/security/MessageDigestSpi;Ljava/lang/String;Ljava/security/Provider;)V", operands);
  }
}
