// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** Tells the library what the JVM opens unasked, from whichever thread happens to need it. */
public final class Baseline {
    private static final Set<ClassLoader> KNOWN_LOADERS =
        Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    private static volatile Sink sink;

    private final Set<File> seen = new HashSet<>();
    /** A plugin writes its own manifest, which must not open up archives elsewhere. */
    private final boolean trustsManifests;

    private Baseline(boolean trustsManifests) {
        this.trustsManifests = trustsManifests;
    }

    /** Adds what every JVM needs. This comes first, and later rules go to the same library. */
    public static void add(Sink library) {
        sink = library;
        addJdk(new File(System.getProperty("java.home"), "lib"));
        addJdk(new File(System.getProperty("java.home"), "conf"));
        addSystem();
        new Baseline(true).addApplication();
    }

    /** Adds a class loader that was made after start-up, unless a sandbox would be choosing it. */
    public static void addLate(ClassLoader loader) {
        if (loader != null && !KNOWN_LOADERS.contains(loader) && !sink.isInSandbox()) {
            new Baseline(false).addLoaders(loader);
        }
    }

    /** Adds the jars and class directories of a plugin, on the same condition. */
    static void addLate(List<Path> code) {
        if (!sink.isInSandbox()) {
            Baseline baseline = new Baseline(false);
            code.forEach(path -> baseline.addCode(path.toFile()));
        }
    }

    /** Returns the local file that a URL names, if any. URLs from old code have bare spaces. */
    static Optional<File> fileAt(File base, String url) {
        try {
            URI location = base.toURI().resolve(url.replace(" ", "%20"));
            return "file".equals(location.getScheme()) ? Optional.of(new File(location))
                : Optional.empty();
        } catch (IllegalArgumentException notLocal) {
            return Optional.empty();
        }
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
                    fileAt(new File("/"), url.toString()).ifPresent(this::addCode);
                }
            }
            KNOWN_LOADERS.add(loader);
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
                File base = file.getCanonicalFile();
                for (String url : more.strip().split("\\s+")) {
                    File named = fileAt(base, url).orElse(null);
                    if (named != null && (trustsManifests || isBeside(named, base))) {
                        addCode(named);
                    }
                }
            }
        } catch (IOException ignored) {
            // Not a jar, so it may be data.
        }
    }

    private static boolean isBeside(File file, File jar) throws IOException {
        return file.getCanonicalFile().toPath().startsWith(jar.getParent());
    }

    private static File[] children(File directory) {
        File[] files = directory.listFiles();
        return files == null ? new File[0] : files;
    }

    private static void rule(String action, String path, String pattern) {
        sink.add(action, path, pattern);
    }

    /** The library, which keeps the baseline. */
    public interface Sink {
        void add(String action, String path, String pattern);

        boolean isInSandbox();
    }
}
