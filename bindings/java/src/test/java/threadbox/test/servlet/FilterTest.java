// SPDX-License-Identifier: MIT
package threadbox.test.servlet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.servlet.ServletContext;
import java.io.File;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.catalina.servlets.DefaultServlet;
import org.apache.tomcat.util.descriptor.web.ErrorPage;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import threadbox.Policy;
import threadbox.servlet.ConfineFilter;
import threadbox.test.Support;
import threadbox.test.confine.Probe;

/** No policy here promises net. */
class FilterTest {
    static final byte[] LARGE = new byte[5 << 20];

    private static Server server;

    static {
        new Random(1).nextBytes(LARGE);
    }

    @BeforeAll
    static void start() throws Exception {
        server = new Server();
        Path shown = Files.createDirectory(server.files.resolve("static"));
        Files.write(shown.resolve("large.bin"), LARGE);
        ErrorPage page = new ErrorPage();
        page.setErrorCode(418);
        page.setLocation("/error");
        server.context.addErrorPage(page);
        server.with(servlets -> {
            Path spool = ((File) servlets.getAttribute(ServletContext.TEMPDIR)).toPath();
            new ConfineFilter(Probe.policy("ab"), Map.of(
                "/b", Probe.policy("b"), "/b/c/", Probe.policy("c"), "/bc", Probe.policy("bc"),
                "/a b", Probe.policy("a"), "/form", Probe.reading("a").tmp(spool).build(),
                "/static", Policy.builder("").read(shown).build())).addTo(servlets);
            servlets.addServlet("files", new DefaultServlet()).addMapping("*.bin");
        });
        server.serve("/", (request, response) -> response.getWriter().print(Probe.readable()));
        server.serve("/b/*", (request, response) -> response.getWriter().print(Probe.readable()));
        server.serve("*.forward", (request, response) ->
            request.getRequestDispatcher(request.getQueryString()).forward(request, response));
        server.serve("*.include", (request, response) ->
            request.getRequestDispatcher(request.getQueryString()).include(request, response));
        server.serve("*.fail", (request, response) -> response.sendError(418));
        server.serve("/echo", (request, response) ->
            response.getOutputStream().write(request.getInputStream().readAllBytes()));
        server.serve("/text", (request, response) -> {
            response.getWriter().print(request.getReader().readLine() + ",");
            request.getReader().transferTo(response.getWriter());
        });
        server.serve("/form", (request, response) ->
            request.getPart("file").getInputStream().transferTo(response.getOutputStream()));
        server.serve("/connect", (request, response) -> {
            Support.assertRefused(() -> new Socket("127.0.0.1", server.port()).close());
            response.getWriter().print("refused");
        });
        server.serve("/sendfile", (request, response) -> {
            request.setAttribute("org.apache.tomcat.sendfile.filename",
                Probe.file(request.getQueryString().charAt(0)).toString());
            request.setAttribute("org.apache.tomcat.sendfile.start", 0L);
            request.setAttribute("org.apache.tomcat.sendfile.end", 1L);
            response.setContentLength(1);
        });
        server.start();
    }

    @AfterAll
    static void stop() throws Exception {
        server.close();
    }

    @Test
    void fiveMegabytesGoEachWay() throws Exception {
        assertArrayEquals(LARGE, server.post("/echo", "application/octet-stream", LARGE));
        assertEquals("refused", server.get("/connect"));
    }

    @Test
    void textGoesEachWay() throws Exception {
        assertEquals("one,two", new String(server.post("/text", "text/plain",
            "one\ntwo".getBytes(ISO_8859_1))));
    }

    @Test
    void aFormIsSpooledUnderTmp() throws Exception {
        String form = "--edge\r\nContent-Disposition: form-data; name=file; filename=large\r\n\r\n"
            + new String(LARGE, ISO_8859_1) + "\r\n--edge--\r\n";
        assertArrayEquals(LARGE,
            server.post("/form", "multipart/form-data; boundary=edge", form.getBytes(ISO_8859_1)));
    }

    @Test
    void theContainerServesFilesWithinThePolicy() throws Exception {
        assertArrayEquals(LARGE, server.post("/static/large.bin", "text/plain", new byte[0]));
        Files.writeString(server.files.resolve("secret.bin"), "the secret");
        assertEquals("", server.getAndClose("/secret.bin"));
        assertEquals("a", server.get("/sendfile?a"));
        assertTrue(Support.isRefusal(server.get("/sendfile?c")));
    }

    @ParameterizedTest
    @CsvSource({
        "/, ab", "/other, ab", "/b, b", "/b/, b", "/b/x, b", "/bx, ab", "/B, ab", "/x/b, ab",
        "/b/c, c", "/b/c/x, c", "/b/cx, b", "/bc, bc", "/a%20b, a", "/%62/x, b", "//b//c, c",
        "/b;x=1/c, c", "/b/./c, c", "/x?/b, ab", "/b/x/../y, b", "/b/x..y, b",
        "/b/c/and/a/path/that/is/longer/than/every/prefix, c",
    })
    void routesMatchThePathAsTomcatRoutesIt(String path, String readable) throws Exception {
        assertEquals(readable, server.get(path));
    }

    @ParameterizedTest
    @CsvSource({"/x/../bc, b", "/bc/../x, b", "/%62c;x/%2e%2E;y/x, b", "/b/c/../../bc, c"})
    void aPathThatCanBeReadInTwoWaysGetsWhatBothAllow(String path, String readable)
            throws Exception {
        assertEquals(readable, server.get(path));
    }

    @ParameterizedTest
    @CsvSource({
        "/x.forward?/bc, b", "/x.include?/bc, b", "/bc/x.forward?/other, bc",
        "/bc/x.include?/other, bc", "/bc/x.fail, ab",
    })
    void aDispatchIsConfined(String path, String readable) throws Exception {
        assertEquals(readable, server.get(path));
    }

    @Test
    void interleavedRequestsKeepTheirOwnRights() throws Exception {
        List<String> paths = List.of("/a%20b", "/b", "/b/c");
        List<Callable<String>> requests = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            String path = paths.get(i % 3);
            requests.add(() -> server.get(path));
        }
        ExecutorService clients = Executors.newFixedThreadPool(16);
        List<Future<String>> answers = clients.invokeAll(requests);
        clients.shutdown();
        for (int i = 0; i < answers.size(); i++) {
            assertEquals("" + Probe.FREE.charAt(i % 3), answers.get(i).get());
        }
        Probe.assertNoThreadIsConfined();
    }
}
