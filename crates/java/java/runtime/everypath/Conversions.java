package everypath;

import java.math.BigDecimal;
import java.math.BigInteger;

/** What JUnit does to an argument in a row, to make it fit its parameter. */
final class Conversions {
  private Conversions() {}

  static Object convert(Object value, Class<?> type) {
    if (value == null && type.isPrimitive()) throw new IllegalArgumentException("Cannot convert null to primitive value of type ".concat(type.getName()));
    if (value == null || type.isInstance(value)) return value;
    Object converted = value instanceof String ? parse((String) value, type) : widen(value, type);
    if (converted == null) throw Members.unsupported("converting a row's argument to ".concat(type.getName()));
    return converted;
  }

  private static Object widen(Object value, Class<?> type) {
    if (value instanceof Boolean) return type == boolean.class ? value : null;
    if (value instanceof Character) return type == char.class ? value : type == short.class ? null : widen((int) (Character) value, type);
    int rank = value instanceof Byte ? 0 : value instanceof Short ? 1 : value instanceof Integer ? 2
        : value instanceof Long ? 3 : value instanceof Float ? 4 : value instanceof Double ? 5 : 6;
    if (type == byte.class && rank <= 0) return value;
    if (type == short.class && rank <= 1) return ((Number) value).shortValue();
    if (type == int.class && rank <= 2) return ((Number) value).intValue();
    if (type == long.class && rank <= 3) return ((Number) value).longValue();
    if (type == float.class && rank <= 4) return ((Number) value).floatValue();
    if (type == double.class && rank <= 5) return ((Number) value).doubleValue();
    return null;
  }

  private static Object parse(String text, Class<?> type) {
    String digits = text.replace("_", "");
    if (type == int.class || type == Integer.class) return Integer.decode(digits);
    if (type == long.class || type == Long.class) return Long.decode(digits);
    if (type == short.class || type == Short.class) return Short.decode(digits);
    if (type == byte.class || type == Byte.class) return Byte.decode(digits);
    if (type == double.class || type == Double.class) return Double.valueOf(digits);
    if (type == float.class || type == Float.class) return Float.valueOf(digits);
    // Versions differ on any other word.
    if ((type == boolean.class || type == Boolean.class) && (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))) {
      return Boolean.valueOf(text);
    }
    if (type == char.class || type == Character.class) {
      if (text.length() != 1) throw new IllegalArgumentException("String must have length of 1: ".concat(text));
      return text.charAt(0);
    }
    if (type.isEnum()) {
      for (Object constant : type.getEnumConstants()) {
        if (((Enum<?>) constant).name().equals(text)) return constant;
      }
      throw new IllegalArgumentException("No enum constant ".concat(text));
    }
    if (type == BigDecimal.class) return new BigDecimal(text);
    if (type == BigInteger.class) return new BigInteger(text);
    if (type == java.time.LocalDate.class) return java.time.LocalDate.parse(text);
    if (type == java.time.Duration.class) return java.time.Duration.parse(text);
    if (type == java.util.UUID.class) return java.util.UUID.fromString(text);
    return null;
  }
}
