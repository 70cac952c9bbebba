// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Support;

public class ProxyTest {
    private static final String PACKAGE = "threadbox/test/plugin/";

    private final Policy a = Probe.policy("a");
    @TempDir
    private Path work;

    /** This is what the host knows of a plugin. */
    public interface Plugin {
        String probe();

        String greet() throws IOException;

        void fail() throws IOException;

        Stream<String> lazily();

        Supplier<String> part();
    }

    @ParameterizedTest
    @ValueSource(strings = {"plugin.jar", "classes"})
    void aPluginLoadsItsOwnClassesAndResourcesButNothingElse(String place) throws Exception {
        Plugin plugin = Threadbox.proxy(Plugin.class, load(place), a);
        assertEquals("hello", plugin.greet());
        assertEquals("a", plugin.probe());
        assertEquals("a", plugin.toString());
        assertEquals(Probe.FREE, Probe.readable());
    }

    @Test
    void whatItReturnsStaysConfined() throws Exception {
        Plugin plugin = Threadbox.proxy(Plugin.class, load("plugin.jar"), a);
        assertEquals(List.of("a"), plugin.lazily().map(String::strip).toList());
        assertEquals("a", plugin.part().get());
    }

    @Test
    void itsExceptionsKeepTheirType() throws Exception {
        Plugin plugin = Threadbox.proxy(Plugin.class, load("plugin.jar"), "");
        assertEquals("from the plugin", assertThrows(IOException.class, plugin::fail).getMessage());
    }

    @Test
    void itIntersectsWithItsCaller() throws Exception {
        Plugin plugin = Threadbox.proxy(Plugin.class, load("plugin.jar"), Probe.policy("ab"));
        assertEquals("b hello",
            Threadbox.confine(Probe.policy("bc"), () -> plugin.probe() + " " + plugin.greet()));
    }

    @Test
    void hideCoversItsResourcesToo() throws Exception {
        Plugin plain = load("classes");
        plain.greet();
        Policy hiding = Probe.reading("a").hide(work).build();
        assertEquals("no resource", Threadbox.proxy(Plugin.class, plain, hiding).greet());
    }

    @Test
    void badInputFailsBeforeAnyCall() throws Exception {
        Plugin plain = load("plugin.jar");
        assertTrue(assertThrows(IllegalArgumentException.class,
            () -> Threadbox.proxy(String.class, "", a)).getMessage().contains("not an interface"));
        assertThrows(NullPointerException.class, () -> Threadbox.proxy(Plugin.class, null, a));
        Support.assertFails(Support.EINVAL, "nett",
            () -> Threadbox.proxy(Plugin.class, plain, "nett"));
        Plugin plugin = Threadbox.proxy(Plugin.class, plain, a);
        a.close();
        Support.assertFails(Support.EINVAL, "closed", plugin::probe);
        Support.assertFails(Support.EINVAL, "closed",
            () -> Threadbox.proxy(Plugin.class, plain, a));
    }

    private Plugin load(String name) throws Exception {
        Path place = work.resolve(name);
        if (name.endsWith(".jar")) {
            try (FileSystem jar = FileSystems.newFileSystem(place, Map.of("create", "true"))) {
                copyPluginTo(jar.getPath("/"));
            }
        } else {
            copyPluginTo(place);
        }
        ClassLoader host = new ClassLoader(ProxyTest.class.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String type, boolean link) throws ClassNotFoundException {
                if (type.replace('.', '/').startsWith(PACKAGE)) {
                    throw new ClassNotFoundException(type);
                }
                return super.loadClass(type, link);
            }
        };
        return (Plugin) new URLClassLoader(new URL[] {place.toUri().toURL()}, host)
            .loadClass("threadbox.test.plugin.Greeter").getConstructor().newInstance();
    }

    private static void copyPluginTo(Path top) throws Exception {
        Path directory = Files.createDirectories(top.resolve(PACKAGE));
        for (String name : List.of("Greeter.class", "Greeter$Late.class")) {
            Files.copy(Path.of(ProxyTest.class.getResource("/" + PACKAGE + name).toURI()),
                directory.resolve(name));
        }
        Files.writeString(directory.resolve("greeting.txt"), "hello");
    }
}
