package everypath;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.Charset;

/** Of a string of unknown length, it is known only that its encoding can be decoded. */
final class java_net_URLEncoder {
  static String encode(String text, Charset charset) {
    if (text == null || !Text.isPlain(charset) || !Text.isUnbounded(text)) return URLEncoder.encode(text, charset);
    String encoded = Vm.freshString();
    Vm.assume(!java_net_URLDecoder.isMalformed(encoded));
    return encoded;
  }
}

final class java_net_URLDecoder {
  static boolean isMalformed(String text) {
    return Vm.unknownLong("malformed escapes", text, 0) != 0;
  }

  static String decode(String text, Charset charset) {
    if (text == null || !Text.isPlain(charset) || !Text.isUnbounded(text)) return URLDecoder.decode(text, charset);
    if (isMalformed(text) && text.contains("%")) throw new IllegalArgumentException(Vm.freshString());
    return Vm.freshString();
  }
}
