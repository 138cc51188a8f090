package everypath;

import java.io.FileOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.maven.eventspy.AbstractEventSpy;

/** Runs inside Maven, and records each module whose tests it has compiled. So no plugin needs to be downloaded. */
public final class MavenSpy extends AbstractEventSpy {
  private static Object get(Object object, String property) throws ReflectiveOperationException {
    java.lang.reflect.Method getter = object.getClass().getMethod("get" + property);
    getter.setAccessible(true);
    return getter.invoke(object);
  }

  public synchronized void onEvent(Object event) throws Exception {
    if (!event.getClass().getSimpleName().endsWith("ExecutionEvent") || !get(event, "Type").toString().equals("MojoSucceeded")) return;
    if (!get(get(event, "MojoExecution"), "Goal").equals("testCompile")) return;
    Object project = get(event, "Project");
    StringBuilder record = new StringBuilder("module " + get(project, "Basedir") + "\n");
    record.append("tests " + get(get(project, "Build"), "TestOutputDirectory") + "\n");
    for (String roots : new String[] {"TestCompileSourceRoots", "CompileSourceRoots"}) {
      for (Object root : (List<?>) get(project, roots)) record.append("sources " + root + "\n");
    }
    for (Object entry : (List<?>) get(project, "TestClasspathElements")) record.append("path " + entry + "\n");
    try (OutputStream out = new FileOutputStream(System.getenv("EVERYPATH_MODULES"), true)) {
      out.write(record.toString().getBytes(StandardCharsets.UTF_8));
    }
  }
}
