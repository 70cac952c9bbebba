// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import threadbox.Policy;
import threadbox.Threadbox;

/** The JDK's clients reach a permitted server, and not the private one that it redirects to. */
class HttpClientsTest {
    private final AtomicInteger privateRequests = new AtomicInteger();
    private HttpServer permitted;
    private HttpServer hidden;
    private Policy policy;

    @BeforeEach
    void start() throws IOException {
        permitted = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        hidden = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        permitted.createContext("/", exchange -> exchange.sendResponseHeaders(200, -1));
        permitted.createContext("/redirect", exchange -> {
            exchange.getResponseHeaders().add("Location", at(hidden, "/").toString());
            exchange.sendResponseHeaders(302, -1);
        });
        hidden.createContext("/", exchange -> {
            privateRequests.incrementAndGet();
            exchange.sendResponseHeaders(200, -1);
        });
        permitted.start();
        hidden.start();
        policy = Policy.builder("").connect("*:*", at(permitted, "/").getAuthority())
            .block("private").build();
    }

    @AfterEach
    void stop() {
        permitted.stop(0);
        hidden.stop(0);
    }

    @Test
    @Tag("module")
    void aUrlConnectionIsHeldEvenOverAPooledSocket() throws Exception {
        fetch(at(hidden, "/"));
        Threadbox.confine(policy, () -> {
            fetch(at(permitted, "/"));
            assertThrows(IOException.class, () -> fetch(at(hidden, "/")));
            assertThrows(IOException.class, () -> fetch(at(permitted, "/redirect")));
        });
        assertEquals(1, privateRequests.get());
    }

    @Test
    void aUrlConnectionIsHeld() throws Exception {
        Threadbox.confine(policy, () -> {
            fetch(at(permitted, "/"));
            assertThrows(IOException.class, () -> fetch(at(hidden, "/")));
            assertThrows(IOException.class, () -> fetch(at(permitted, "/redirect")));
        });
        assertEquals(0, privateRequests.get());
    }

    @Test
    void anHttpClientThatIsBuiltUnderThePolicyIsHeld() throws Exception {
        HttpClient client = Threadbox.confine(policy,
            () -> HttpClient.newBuilder().followRedirects(HttpClient.Redirect.ALWAYS).build());
        Threadbox.confine(policy, () -> {
            assertEquals(200, send(client, at(permitted, "/")));
            assertThrows(IOException.class, () -> send(client, at(hidden, "/")));
            assertThrows(IOException.class, () -> send(client, at(permitted, "/redirect")));
        });
        assertEquals(0, privateRequests.get());
    }

    private static URI at(HttpServer server, String path) {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + path);
    }

    private static void fetch(URI address) throws IOException {
        try (InputStream input = address.toURL().openStream()) {
            input.readAllBytes();
        }
    }

    private static int send(HttpClient client, URI address) throws Exception {
        return client.send(HttpRequest.newBuilder(address).build(),
            HttpResponse.BodyHandlers.discarding()).statusCode();
    }
}
