package everypath;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.Reader;
import java.io.Writer;
import java.net.Socket;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Locale;

final class java_lang_System {
  static native void set$in(InputStream in);

  static native void set$out(PrintStream out);

  static native void set$err(PrintStream err);

  static void clinit() {
    set$in(new Outside(false));
    set$out(Vm.allocate(Console.class));
    set$err(Vm.allocate(Console.class));
  }

  static void setIn(InputStream in) {
    set$in(in);
  }

  static void setOut(PrintStream out) {
    set$out(out);
  }

  static void setErr(PrintStream err) {
    set$err(err);
  }

  static void arraycopy(Object source, int from, Object target, int to, int count) {
    Copies.copy(source, from, target, to, count);
  }

  static Object getSecurityManager() {
    return null;
  }

  static void exit(int status) {
    Vm.halt();
  }

  static void gc() {
    Collector.wasCalled = true;
  }

  static long currentTimeMillis() {
    return Vm.fresh() >>> 1;
  }

  static long nanoTime() {
    return Vm.fresh();
  }

  static String lineSeparator() {
    Vm.note(Settings.PLATFORM);
    return "\n";
  }

  static String getProperty(String key) {
    if (key.isEmpty()) throw new IllegalArgumentException("key can't be empty");
    if (Vm.attachment(System.class) instanceof java.util.Map<?, ?> written && written.containsKey(key)) return (String) written.get(key);
    boolean isKnown = Vm.isConstant(key) && (key.endsWith(".separator") || Vm.libraryCaller() != null) && Settings.has(key);
    return isKnown ? Settings.property(key) : setting("property", key);
  }

  static String setProperty(String key, String value) {
    value.getClass();
    return writeProperty(key, value);
  }

  static String clearProperty(String key) {
    return writeProperty(key, null);
  }

  @SuppressWarnings("unchecked")
  private static String writeProperty(String key, String value) {
    String old = getProperty(key);
    if (Settings.has(key)) throw Vm.unsupported("changing a setting of the library is not modelled");
    if (Vm.attachment(System.class) == null) Vm.attach(System.class, new java.util.HashMap<>());
    ((java.util.Map<String, String>) Vm.attachment(System.class)).put(key, value);
    return old;
  }

  static java.util.Properties getProperties() {
    if (Vm.libraryCaller() == null) throw Vm.unsupported("the list of all properties is not modelled");
    return Vm.allocate(LibraryProperties.class);
  }

  static String getProperty(String key, String otherwise) {
    String value = getProperty(key);
    return value == null ? otherwise : value;
  }

  static String getenv(String name) {
    return setting("environment", name.toString());
  }

  private static String setting(String topic, String key) {
    return Vm.unknownLong(topic, key, 0) == 0 ? null : Vm.unknownString(topic, key, 1);
  }
}

final class java_lang_Runtime {
  static void exit(Runtime self, int status) {
    Vm.halt();
  }

  static void halt(Runtime self, int status) {
    Vm.halt();
  }

  static void addShutdownHook(Runtime self, Thread hook) {
    throw Vm.unsupported("shutdown hooks are not modelled");
  }

  static int availableProcessors(Runtime self) {
    return 1 + (char) Vm.unknownLong("processors", null, 0);
  }
}

final class java_util_concurrent_ConcurrentHashMap {
  static native void call$clinit();

  static native void set$NCPU(int processors);

  /** The number of processors only shares out the work of resizing, which one thread does alone. */
  static void clinit() {
    call$clinit();
    set$NCPU(1);
  }
}

/** Standard output or error. What is written is lost, but whatever code it takes to print a value is run. */
final class Console extends PrintStream {
  private Console() {
    super((OutputStream) null);
  }

  /** From JDK 18 on, writers ask for it. */
  public Charset charset() { return Charset.defaultCharset(); }

  @Override public void flush() {}
  @Override public void close() { Vm.attach(this, this); }
  @Override public boolean checkError() { return Vm.fresh() == 0; }
  @Override public void write(int value) {}
  @Override public void write(byte[] bytes, int offset, int count) { if (isOpen()) checkRange(offset, count, bytes.length); }
  @Override public void print(boolean value) {}
  @Override public void print(char value) {}
  @Override public void print(int value) {}
  @Override public void print(long value) {}
  @Override public void print(float value) {}
  @Override public void print(double value) {}
  @Override public void print(char[] value) { if (isOpen()) value.getClass(); }
  @Override public void print(String value) {}
  @Override public void print(Object value) { if (!isPlain(value) && value.toString() == null && isOpen()) throw new NullPointerException(Vm.freshString()); }
  @Override public void println() {}
  @Override public void println(boolean value) {}
  @Override public void println(char value) {}
  @Override public void println(int value) {}
  @Override public void println(long value) {}
  @Override public void println(float value) {}
  @Override public void println(double value) {}
  @Override public void println(char[] value) { print(value); }
  @Override public void println(String value) {}
  @Override public void println(Object value) { if (!isPlain(value)) value.toString(); }

  @Override
  public PrintStream format(String format, Object... arguments) {
    if (isOpen() && !isHarmless(format, arguments)) String.format(format, arguments);
    return this;
  }

  @Override
  public PrintStream format(Locale locale, String format, Object... arguments) {
    if (isOpen() && !isHarmless(format, arguments)) String.format(locale, format, arguments);
    return this;
  }

  private boolean isOpen() {
    return Vm.attachment(this) == null;
  }

  /** What is thrown depends on the state of the buffers. */
  static void checkRange(int offset, int count, int length) {
    if (offset < 0 || count < 0 || offset > length - count) throw Vm.unsupported("printing past the end of an array or a string is not modelled");
  }

  private static boolean isWhole(Object value) {
    return value instanceof Integer || value instanceof Long || value instanceof Short || value instanceof Byte;
  }

  private static boolean isFloat(Object value) {
    return value instanceof Double || value instanceof Float;
  }

  private static boolean isPlain(Object value) {
    return value == null || value instanceof String || value instanceof StringBuilder || value instanceof Character
        || value instanceof Boolean || isWhole(value) || isFloat(value);
  }

  /** Whether formatting is sure to throw nothing and to run none of the program's code. */
  private static boolean isHarmless(String format, Object[] arguments) {
    if (!Vm.isConstant(format) || arguments == null) return false;
    int used = 0;
    for (int at = format.indexOf('%'); at >= 0; at = format.indexOf('%', at + 1)) {
      boolean hasPrecision = at + 3 < format.length() && Vm.at(format, at + 1) == '.' && Ascii.isDigit(Vm.at(format, at + 2));
      at += hasPrecision ? 3 : 1;
      char conversion = at < format.length() ? Vm.at(format, at) : '?';
      if (!hasPrecision && (conversion == 'n' || conversion == '%')) continue;
      if (used == arguments.length) return false;
      Object value = arguments[used++];
      boolean fits = conversion == 'f' ? isFloat(value)
          : conversion == 's' || conversion == 'b' ? isPlain(value)
          : !hasPrecision && (conversion == 'd' && isWhole(value) || conversion == 'c' && value instanceof Character);
      if (!fits) return false;
    }
    return true;
  }
}

final class ConsoleWriter extends Writer {
  private final Console console;

  ConsoleWriter(Console console) {
    this.console = console;
  }

  @Override public void write(int unit) {}
  @Override public void write(String text) { text.length(); }
  @Override public void write(String text, int offset, int count) { Console.checkRange(offset, count, text.length()); }
  @Override public void write(char[] units, int offset, int count) { Console.checkRange(offset, count, units.length); }
  @Override public void flush() {}
  @Override public void close() { console.close(); }
}

final class java_io_PrintWriter {
  static native void call$init(PrintWriter self, Writer out, boolean flushes);

  static native void call$init(PrintWriter self, OutputStream out, boolean flushes);

  static native void set$psOut(PrintWriter self, PrintStream out);

  static void init(PrintWriter self, OutputStream out, boolean flushes) {
    if (out instanceof Console console) {
      call$init(self, new ConsoleWriter(console), flushes);
      set$psOut(self, console);
    } else {
      call$init(self, out, flushes);
    }
  }
}

/** Standard input or a socket. It can be read line by line, and each line is an input. */
final class Outside extends InputStream {
  final boolean isSocket;
  boolean isClosed, hasEnded;

  Outside(boolean isSocket) {
    this.isSocket = isSocket;
  }

  static Error refusal() {
    return Vm.unsupported("input can only be read with BufferedReader.readLine, as UTF-8, until it is closed");
  }

  private IOException failure() {
    return isSocket ? new NetworkFailure() : new IOException(Vm.freshString());
  }

  void mayFail() throws IOException {
    if (Vm.inputBoolean()) throw failure();
  }

  void shut() throws IOException {
    if (isClosed) return;
    isClosed = true;
    mayFail();
  }

  @Override
  public int available() throws IOException {
    if (isClosed) throw refusal();
    if (Vm.fresh() == 0) throw failure();
    return (int) Vm.fresh() >>> 1;
  }

  @Override public int read() { throw refusal(); }
  @Override public int read(byte[] bytes, int offset, int count) { throw refusal(); }
  @Override public long skip(long count) { throw refusal(); }
  @Override public boolean markSupported() { throw refusal(); }
  @Override public void mark(int limit) { throw refusal(); }
  @Override public void reset() { throw refusal(); }
  @Override public void close() { throw refusal(); }
}

/** Stands in for any of the library's kinds of IOException. */
final class NetworkFailure extends IOException {
  NetworkFailure() {
    super(Vm.freshString());
  }

  @Override
  public String toString() {
    return Vm.freshString();
  }
}

final class java_io_InputStreamReader {
  static native void call$init(InputStreamReader self, InputStream in);

  static native void call$init(InputStreamReader self, InputStream in, String charset);

  static native void call$init(InputStreamReader self, InputStream in, Charset charset);

  static native void set$lock(InputStreamReader self, Object lock);

  private static boolean wraps(InputStreamReader self, InputStream in) {
    if (!(in instanceof Outside) || self.getClass() != InputStreamReader.class) return false;
    Vm.attach(self, in);
    set$lock(self, in);
    return true;
  }

  static void init(InputStreamReader self, InputStream in) {
    if (!wraps(self, in)) call$init(self, in);
  }

  static void init(InputStreamReader self, InputStream in, String charset) {
    if (!"UTF-8".equalsIgnoreCase(charset) || !wraps(self, in)) call$init(self, in, charset);
  }

  static void init(InputStreamReader self, InputStream in, Charset charset) {
    if (charset != StandardCharsets.UTF_8 || !wraps(self, in)) call$init(self, in, charset);
  }

  static void close(InputStreamReader self) throws IOException {
    if (Vm.attachment(self) == null) self.close();
    else ((Outside) Vm.attachment(self)).shut();
  }
}

final class java_io_BufferedReader {
  static native Reader get$in(BufferedReader self);

  private static Outside source(BufferedReader self) {
    Reader in = get$in(self);
    return in == null ? null : (Outside) Vm.attachment(in);
  }

  static void mark(BufferedReader self, int limit) throws IOException {
    if (source(self) != null) throw Outside.refusal();
    self.mark(limit);
  }

  static String readLine(BufferedReader self) throws IOException {
    Outside source = source(self);
    if (source == null) return self.readLine();
    if (source.isClosed) throw Outside.refusal();
    source.mayFail();
    if (source.hasEnded || Vm.inputBoolean()) {
      // A terminal may give more after the end.
      source.hasEnded = source.isSocket;
      return null;
    }
    String line = Vm.inputString();
    Vm.assume(line.indexOf('\n') < 0 & line.indexOf('\r') < 0);
    return line;
  }
}

final class java_net_Socket {
  static void clinit() {}

  static void init(Socket self, String host, int port) throws IOException {
    if (port < 0 || port > 0xffff) throw new IllegalArgumentException(Vm.freshString());
    Outside stream = new Outside(true);
    Vm.attach(self, stream);
    stream.mayFail();
  }

  private static Outside stream(Socket self) {
    if (Vm.attachment(self) == null) throw Vm.unsupported("only a socket to a host and a port is modelled");
    return (Outside) Vm.attachment(self);
  }

  static InputStream getInputStream(Socket self) throws IOException {
    Outside stream = stream(self);
    if (stream.isClosed) throw new NetworkFailure();
    // Whether a second call gives the same object depends on the JDK.
    if (Vm.attachment(stream) != null) throw Vm.unsupported("a second stream of one socket is not modelled");
    stream.mayFail();
    Vm.attach(stream, self);
    return stream;
  }

  static void close(Socket self) throws IOException {
    stream(self).shut();
  }
}
