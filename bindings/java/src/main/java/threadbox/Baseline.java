// SPDX-License-Identifier: MIT
package threadbox;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** Tells the library what the JVM opens unasked, from whichever thread happens to need it. */
final class Baseline {
    private final Set<File> seen = new HashSet<>();

    private Baseline() { }

    static void add() {
        addJdk(new File(System.getProperty("java.home"), "lib"));
        addJdk(new File(System.getProperty("java.home"), "conf"));
        addSystem();
        new Baseline().addApplication();
    }

    private static void addJdk(File directory) {
        rule("read", directory.getPath(), null);
        addLinks(directory);
    }

    /** Distributions keep the JDK's settings and trust store in /etc, behind links. */
    private static void addLinks(File directory) {
        for (File file : children(directory)) {
            if (!Files.isSymbolicLink(file.toPath())) {
                addLinks(file);
            } else if (file.isFile()) {
                rule("read", file.getPath(), null);
            }
        }
    }

    private static void addSystem() {
        // Counting processors and memory, which heeds a container's limits.
        for (String name : new String[] {"cpu.*", "cpuset.*", "memory.*", "pids.*"}) {
            rule("read", "/sys/fs/cgroup", name);
        }
        rule("read", "/proc", "meminfo");
        // The JVM removes its performance counters at exit, perhaps under a ceiling.
        rule("use", "/tmp/hsperfdata_" + System.getProperty("user.name"),
            Long.toString(ProcessHandle.current().pid()));
    }

    private void addApplication() {
        for (String entry : System.getProperty("java.class.path", "").split(":", -1)) {
            // An empty entry is the working directory, unless the program is a module.
            if (!entry.isEmpty() || System.getProperty("jdk.module.main") == null) {
                addCode(new File(entry));
            }
        }
        ModuleLayer.boot().configuration().modules()
            .forEach(module -> module.reference().location().ifPresent(this::addCode));
        addLoaders(Thread.currentThread().getContextClassLoader());
        addLoaders(Baseline.class.getClassLoader());
    }

    private void addLoaders(ClassLoader innermost) {
        for (ClassLoader loader = innermost; loader != null; loader = loader.getParent()) {
            if (loader instanceof URLClassLoader withUrls) {
                for (URL url : withUrls.getURLs()) {
                    addCode(new File("/"), url.toString());
                }
            }
        }
    }

    private void addCode(File base, String url) {
        try {
            addCode(base.toURI().resolve(url.replace(" ", "%20")));
        } catch (IllegalArgumentException ignored) {
            // It names no local file.
        }
    }

    private void addCode(URI location) {
        if ("file".equals(location.getScheme())) {
            addCode(new File(location));
        }
    }

    private void addCode(File entry) {
        File file = entry.getAbsoluteFile();
        if (!seen.add(file)) {
            return;
        }
        if (file.isDirectory()) {
            rule("read", file.getPath(), "*.class");
            rule("read", new File(file, "META-INF/services").getPath(), null);
        } else if (file.isFile()) {
            addJar(file);
        }
    }

    private void addJar(File file) {
        try (JarFile jar = new JarFile(file, false)) {
            rule("read", file.getPath(), null);
            Manifest manifest = jar.getManifest();
            String more = manifest == null ? null
                : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
            if (more != null && !more.isBlank()) {
                for (String url : more.strip().split("\\s+")) {
                    addCode(file.getCanonicalFile(), url);
                }
            }
        } catch (IOException ignored) {
            // Not a jar, so it may be data.
        }
    }

    private static File[] children(File directory) {
        File[] files = directory.listFiles();
        return files == null ? new File[0] : files;
    }

    private static void rule(String action, String path, String pattern) {
        Library.check(Library.baselineAdd(Library.toC("the action", action),
            Library.toC("the path", path),
            pattern == null ? null : Library.toC("the pattern", pattern)));
    }
}
