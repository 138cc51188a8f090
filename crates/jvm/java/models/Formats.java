package everypath;

import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.text.NumberFormat;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Only in English, and without a currency. */
final class java_text_DecimalFormatSymbols {
  static native void set$locale(DecimalFormatSymbols self, Locale locale);

  static native void set$exponential(DecimalFormatSymbols self, char letter);

  static DecimalFormatSymbols getInstance(Locale locale) {
    return new DecimalFormatSymbols(locale);
  }

  static void initialize(DecimalFormatSymbols self, Locale locale) {
    if (!Locale.US.equals(locale) && !Locale.ROOT.equals(locale) && !Locale.ENGLISH.equals(locale) && !Locale.UK.equals(locale)
        || self.getClass() != DecimalFormatSymbols.class) {
      throw Vm.unsupported("formatting numbers is not modelled for this locale");
    }
    set$locale(self, locale);
    set$exponential(self, 'E');
    self.setExponentSeparator("E");
    self.setZeroDigit('0');
    self.setDigit('#');
    self.setDecimalSeparator('.');
    self.setGroupingSeparator(',');
    self.setMonetaryDecimalSeparator('.');
    self.setMonetaryGroupingSeparator(',');
    self.setPatternSeparator(';');
    self.setMinusSign('-');
    self.setPercent('%');
    self.setPerMill('\u2030');
    self.setInfinity("\u221e");
    self.setNaN("NaN");
  }

  static void initializeCurrency(DecimalFormatSymbols self, Locale locale) {
    throw Vm.unsupported("currencies are not modelled");
  }
}

final class java_text_NumberFormat {
  private static final int NUMBER = 0, PERCENT = 2, INTEGER = 4;

  static NumberFormat getInstance(Locale locale, NumberFormat.Style style, int kind) {
    if (kind != NUMBER && kind != PERCENT && kind != INTEGER) throw Vm.unsupported("this kind of number format is not modelled");
    DecimalFormat format = new DecimalFormat(kind == PERCENT ? "#,##0%" : "#,##0.###", new DecimalFormatSymbols(locale));
    if (kind == INTEGER) {
      format.setMaximumFractionDigits(0);
      format.setParseIntegerOnly(true);
    }
    return format;
  }
}

final class java_time_format_Parsed {
  static native void call$init(Object self);

  static native void set$fieldValues(Object self, Map<?, ?> values);

  /** Its keys are enums, which a HashMap would list in any order. */
  static void init(Object self) {
    call$init(self);
    Vm.note("java.time resolves the fields of a text in the order in which it parsed them");
    set$fieldValues(self, new LinkedHashMap<>());
  }
}

final class java_time_Clock {
  static Object currentInstant() {
    int nanos = (int) Vm.fresh();
    Vm.assume(Vm.isWithin(nanos, 0, 999_999_999));
    return Vm.reflect(Instant.class, "<init>", "(JI)V", new Object[] {Vm.fresh() >>> 24, nanos});
  }
}
