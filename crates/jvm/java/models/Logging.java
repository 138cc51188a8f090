package everypath;

import java.util.HashMap;
import java.util.Map;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Takes the place of the LogManager. */
final class Loggers {
  static final Map<String, Logger> BY_NAME = new HashMap<>(Map.of(Logger.GLOBAL_LOGGER_NAME, Logger.global));
  static final Logger ROOT = named("");

  static {
    Vm.note("java.util.logging has its default configuration");
    ROOT.setLevel(Level.INFO);
  }

  static Logger named(String name) {
    if (!BY_NAME.containsKey(name.toString())) {
      BY_NAME.put(name, (Logger) Vm.reflect(Logger.class, "<init>", "(Ljava/lang/String;)V", new Object[] {name}));
    }
    return BY_NAME.get(name);
  }

  static Logger checked(Logger logger) {
    if (BY_NAME.get(logger.getName()) != logger) throw Vm.unsupported("a logger that getLogger did not give is not modelled");
    return logger;
  }
}

/** The root's handler prints to standard error, so what it is given is lost. */
final class java_util_logging_Logger {
  static Logger getLogger(String name) {
    return Loggers.named(name);
  }

  static Logger getGlobal() {
    return Loggers.named(Logger.GLOBAL_LOGGER_NAME);
  }

  static void checkPermission(Logger self) {}

  static void ensureManagerInitialized(Logger self) {}

  static void updateEffectiveLevel(Logger self) {}

  static void setParent(Logger self, Logger parent) {
    throw Vm.unsupported("changing a logger's parent is not modelled");
  }

  static Logger getParent(Logger self) {
    String name = Loggers.checked(self).getName();
    for (int end = name.lastIndexOf('.'); end > 0; end = name.lastIndexOf('.', end - 1)) {
      Logger parent = Loggers.BY_NAME.get(name.substring(0, end));
      if (parent != null) return parent;
    }
    return self == Loggers.ROOT ? null : Loggers.ROOT;
  }

  static Handler[] getHandlers(Logger self) {
    if (Loggers.checked(self) == Loggers.ROOT) throw Vm.unsupported("the root logger's handlers are not modelled");
    return self.getHandlers();
  }

  static native Handler[] call$accessCheckedHandlers(Logger self);

  static boolean isLoggable(Logger self, Level level) {
    Logger source = Loggers.checked(self);
    while (source != null && source.getLevel() == null) source = getParent(source);
    int least = (source == null ? Level.INFO : source.getLevel()).intValue();
    return level.intValue() >= least && least != Level.OFF.intValue();
  }

  static void doLog(Logger self, LogRecord record) {
    record.setLoggerName(self.getName());
    log(self, record);
  }

  static void log(Logger self, LogRecord record) {
    if (!isLoggable(self, record.getLevel()) || self.getFilter() != null && !self.getFilter().isLoggable(record)) return;
    for (Logger logger = self; logger != null; logger = logger.getUseParentHandlers() ? getParent(logger) : null) {
      if (logger == Loggers.ROOT && record.getLevel().intValue() >= Level.INFO.intValue()) print(record);
      for (Handler handler : call$accessCheckedHandlers(logger)) handler.publish(record);
    }
  }

  /** Runs what printing would of the program's code. */
  private static void print(LogRecord record) {
    Object[] parameters = record.getParameters();
    try {
      for (int i = 0; parameters != null && i < parameters.length; i++) {
        boolean isOwn = parameters[i] != null && !(parameters[i] instanceof Number || parameters[i] instanceof String);
        if (isOwn && record.getMessage().contains("{" + i)) parameters[i].toString();
      }
      if (record.getThrown() != null) record.getThrown().printStackTrace(Vm.allocate(Console.class));
    } catch (Exception reported) {
      return;
    }
  }
}
