package everypath;

import java.math.BigInteger;

final class Numbers {
  static long anyNumber(String topic, String text, int radix) {
    if (text.isEmpty() || Vm.unknownLong(topic, text, -1L - radix) == 0) throw new NumberFormatException(Vm.freshString());
    return Vm.unknownLong(topic, text, radix);
  }

  /** For a symbolic text: exact for short whole numbers and for what begins with a letter that no number does. */
  static double parseSymbolic(String topic, String text) {
    int length = text.length();
    if (length == 0 || Vm.at(text, 0) >= 'a') throw new NumberFormatException(Vm.freshString());
    boolean isNegative = Vm.at(text, 0) == '-', isWhole = length <= 4 & (length > 1 | !isNegative);
    int whole = 0;
    for (int i = 0; i < 4; i++) {
      if (i < length & (i > 0 | !isNegative)) {
        isWhole &= Ascii.isDigit(Vm.at(text, i));
        whole = whole * 10 + Vm.at(text, i) - '0';
      }
    }
    if (isWhole) return isNegative ? -(double) whole : whole;
    if (Vm.approximates()) return Double.longBitsToDouble(anyNumber(topic, text, 10));
    throw Vm.cut("whole numbers of at most four characters, where a symbolic string is parsed as a float");
  }

  static String unknownFloat(String topic, long bits) {
    if (Vm.approximates()) return Text.unknown(topic, null, bits, 3, 26);
    throw Vm.unsupported("printing a symbolic float is not modelled");
  }
}

final class java_lang_Integer {
  static Integer valueOf(int value) {
    return Vm.box(Integer.class, value);
  }

  static String toString(int value) {
    return Vm.digits(value);
  }

  static String toHexString(int value) {
    return Vm.isConstant(value) ? Integer.toHexString(value) : Text.unknown("hex", null, value, 1, 8);
  }

  static int parseInt(String text, int radix) {
    if (text != null && radix == 10 && Vm.isNumeral(text) && Vm.numberOf(text) == (int) Vm.numberOf(text)) return (int) Vm.numberOf(text);
    return text != null && Text.isUnbounded(text) ? (int) Numbers.anyNumber("int", text, radix) : Integer.parseInt(text, radix);
  }
}

final class java_lang_Long {
  static Long valueOf(long value) {
    return Vm.box(Long.class, value);
  }

  static String toString(long value) {
    return Vm.digits(value);
  }

  static long parseLong(String text, int radix) {
    if (text != null && radix == 10 && Vm.isNumeral(text)) return Vm.numberOf(text);
    return text != null && Text.isUnbounded(text) ? Numbers.anyNumber("long", text, radix) : Long.parseLong(text, radix);
  }
}

final class java_lang_Short {
  static Short valueOf(short value) {
    return Vm.box(Short.class, value);
  }
}

final class java_lang_Byte {
  static Byte valueOf(byte value) {
    return Vm.box(Byte.class, value);
  }
}

final class java_lang_Float {
  static String toString(float value) {
    return Vm.isConstant(value) ? Float.toString(value) : Numbers.unknownFloat("float", Float.floatToIntBits(value));
  }

  static float parseFloat(String text) {
    return Vm.isConstant(text) ? Float.parseFloat(text) : (float) Numbers.parseSymbolic("float", text);
  }
}

final class java_lang_Double {
  static String toString(double value) {
    return Vm.isConstant(value) ? Double.toString(value) : Numbers.unknownFloat("double", Double.doubleToLongBits(value));
  }

  static double parseDouble(String text) {
    return Vm.isConstant(text) ? Double.parseDouble(text) : Numbers.parseSymbolic("double", text);
  }
}

final class Ascii {
  static boolean has(int point) {
    return point >= 0 & point < 128;
  }

  static int only(int point) {
    if (!has(point)) throw Vm.cut("ASCII characters, where the case of a symbolic string matters");
    return point;
  }

  static boolean isDigit(int point) {
    return point >= '0' & point <= '9';
  }

  static boolean isLower(int point) {
    return point >= 'a' & point <= 'z';
  }

  static boolean isUpper(int point) {
    return point >= 'A' & point <= 'Z';
  }

  static int lower(int point) {
    return isUpper(point) ? point + 32 : point;
  }

  static int upper(int point) {
    return isLower(point) ? point - 32 : point;
  }
}

/** ASCII is spelt out. Beyond it the JDK's tables are used, or approximated where the character is symbolic. */
final class java_lang_Character {
  private static boolean isApproximated(int point) {
    return !Vm.isConstant(point) && Vm.approximates();
  }

  private static boolean unknown(String topic, int point) {
    return Vm.unknownLong(topic, null, point) == 0;
  }

  /** Case never leads out of a plane. */
  private static int unknownInPlane(String topic, int point) {
    return point & ~0xffff | (char) Vm.unknownLong(topic, null, point);
  }

  static Character valueOf(char value) {
    return Vm.box(Character.class, value);
  }

  static boolean isDigit(int point) {
    if (Ascii.has(point)) return Ascii.isDigit(point);
    return isApproximated(point) ? unknown("digit", point) : Character.isDigit(point);
  }

  static boolean isLetter(int point) {
    if (Ascii.has(point)) return Ascii.isLower(point) | Ascii.isUpper(point);
    return isApproximated(point) ? unknown("letter", point) : Character.isLetter(point);
  }

  static boolean isLetterOrDigit(int point) {
    return isLetter(point) | isDigit(point);
  }

  static boolean isLowerCase(int point) {
    if (Ascii.has(point)) return Ascii.isLower(point);
    return isApproximated(point) ? unknown("lower", point) : Character.isLowerCase(point);
  }

  static boolean isUpperCase(int point) {
    if (Ascii.has(point)) return Ascii.isUpper(point);
    return isApproximated(point) ? unknown("upper", point) : Character.isUpperCase(point);
  }

  static boolean isWhitespace(int point) {
    if (Ascii.has(point)) return point >= 9 & point <= 13 | point >= 28 & point <= 32;
    return isApproximated(point) ? unknown("space", point) : Character.isWhitespace(point);
  }

  static boolean isDefined(int point) {
    return Ascii.has(point) || (isApproximated(point) ? unknown("defined", point) : Character.isDefined(point));
  }

  static boolean isJavaIdentifierStart(int point) {
    if (Ascii.has(point)) return isLetter(point) | point == '$' | point == '_';
    return isApproximated(point) ? unknown("start", point) : Character.isJavaIdentifierStart(point);
  }

  static boolean isJavaIdentifierPart(int point) {
    if (Ascii.has(point)) {
      return isJavaIdentifierStart(point) | isDigit(point) | point <= 8 | point >= 14 & point <= 27 | point == 127;
    }
    return isApproximated(point) ? unknown("part", point) : Character.isJavaIdentifierPart(point);
  }

  static int toLowerCase(int point) {
    if (Ascii.has(point)) return Ascii.lower(point);
    return isApproximated(point) ? unknownInPlane("to lower", point) : Character.toLowerCase(point);
  }

  static int toUpperCase(int point) {
    if (Ascii.has(point)) return Ascii.upper(point);
    return isApproximated(point) ? unknownInPlane("to upper", point) : Character.toUpperCase(point);
  }

  static int digit(int point, int radix) {
    int digit;
    if (Ascii.has(point)) {
      digit = Ascii.isDigit(point) ? point - '0' : isLetter(point) ? Ascii.lower(point) - 'a' + 10 : -1;
    } else if (isApproximated(point)) {
      digit = (byte) Vm.unknownLong("digit value", null, point);
    } else {
      return Character.digit(point, radix);
    }
    return radix >= 2 & radix <= 36 & digit >= 0 & digit < radix ? digit : -1;
  }
}

/** JDK 25 begins by squaring its way to 5 to the 65,536th. Here each such power waits until it is needed. */
final class java_math_BigDecimal {
  static boolean isStarting;

  static native void call$clinit();

  static void clinit() {
    isStarting = true;
    call$clinit();
    isStarting = false;
  }

  static BigInteger fiveToTwoToThe(int exponent) {
    BigInteger power = BigInteger.valueOf(5);
    for (int i = 0; i < exponent; i++) power = power.multiply(power);
    return power;
  }
}

final class java_math_BigInteger {
  static BigInteger multiply(BigInteger self, BigInteger other) {
    return java_math_BigDecimal.isStarting && self == other ? self : self.multiply(other);
  }
}
