// SPDX-License-Identifier: MIT
package threadbox.test.servlet;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.servlet.FilterRegistration;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.servlet.ConfineFilter;
import threadbox.test.Support;
import threadbox.test.confine.Probe;

class SetUpTest {
    private final Policy a = Probe.policy("a");
    @TempDir
    private Path work;

    @ParameterizedTest
    @ValueSource(strings = {
        "", "/", "upload", "/upload/*", "/user/{id}", "/a//b", "/a/../b", "/a/.", "/a?b", "/a#b",
        "/a;b", "/a%20b", "/a\\b", "/a ", "/a\n",
    })
    void aBadPrefixIsNamed(String prefix) {
        assertBad("\"" + prefix + "\"", Map.of(prefix, a));
    }

    @Test
    void aRouteNeedsOnePolicy() {
        assertBad("twice", Map.of("/a", a, "/a/", a));
        assertBad("no policy", Collections.singletonMap("/a", null));
    }

    @Test
    void aPolicyIsTriedAtOnce() {
        Policy closed = Probe.policy("b");
        closed.close();
        Support.assertFails(Support.EINVAL, "closed", () -> new ConfineFilter(closed));
        Support.assertFails(Support.EINVAL, "closed",
            () -> new ConfineFilter(a, Map.of("/b", closed)));
    }

    @Test
    void aFilterCannotBeMadeInASandbox() {
        Support.assertFails(Support.EPERM, "at start-up",
            () -> Threadbox.confine(a, () -> new ConfineFilter(a)));
    }

    @Test
    void parametersNamePolicyFiles() throws Exception {
        try (Server server = declared("/*", Map.of("policy", file('a'), "/b", file('b')))) {
            assertEquals("a", server.get("/other"));
            assertEquals("b", server.get("/b"));
        }
    }

    @Test
    void aBadDeclarationStopsTheApplication() throws Exception {
        assertDoesNotStart("/*", Map.of());
        assertDoesNotStart("/*", Map.of("policy", work + "/missing"));
        assertDoesNotStart("/*", Map.of("policy", file('a'), "b", file('b')));
        assertDoesNotStart("/part/*", Map.of("policy", file('a')));
    }

    @Test
    void theApplicationLoadsItsOwnClassesLate() throws Exception {
        String name = "threadbox/test/plugin/Greeter$Late.class";
        try (Server server = new Server()) {
            Path copy = server.files.resolve("WEB-INF/classes/" + name);
            Files.createDirectories(copy.getParent());
            Files.copy(Path.of(SetUpTest.class.getResource("/" + name).toURI()), copy);
            server.with(new ConfineFilter(a)::addTo).serve("/", (request, response) -> {
                ClassLoader own = request.getServletContext().getClassLoader();
                Class<?> late = own.loadClass("threadbox.test.plugin.Greeter$Late");
                request.getSession();
                response.getWriter().print(late.getClassLoader() == own);
            });
            assertEquals("true", server.start().get("/"));
        }
    }

    private void assertBad(String text, Map<String, Policy> routes) {
        String message = assertThrows(IllegalArgumentException.class,
            () -> new ConfineFilter(a, routes)).getMessage();
        assertTrue(message.contains(text), message);
    }

    private void assertDoesNotStart(String pattern, Map<String, String> parameters)
            throws Exception {
        try (Server server = declared(pattern, parameters)) {
            assertFalse(server.context.getState().isAvailable(), pattern + parameters);
        }
    }

    private String file(char name) throws Exception {
        return Files.writeString(work.resolve(name + ".policy"),
            "version = 1\nread = " + Probe.file(name) + "\n").toString();
    }

    /** Registers the filter by its class, as web.xml does. */
    private static Server declared(String pattern, Map<String, String> parameters)
            throws Exception {
        return new Server().with(servlets -> {
            FilterRegistration filter = servlets.addFilter("box", ConfineFilter.class.getName());
            filter.setInitParameters(parameters);
            filter.addMappingForUrlPatterns(null, false, pattern);
        }).serve("/", (request, response) -> response.getWriter().print(Probe.readable())).start();
    }
}
