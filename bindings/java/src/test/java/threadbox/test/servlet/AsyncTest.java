// SPDX-License-Identifier: MIT
package threadbox.test.servlet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import threadbox.Threadbox;
import threadbox.servlet.ConfineFilter;
import threadbox.test.Jdk;
import threadbox.test.confine.Probe;

class AsyncTest {
    /** This is more than the workers that Tomcat starts in advance. */
    private static final int JOBS = 30;
    private static final Set<String> SEEN = ConcurrentHashMap.newKeySet();
    private static final ExecutorService POOL =
        Threadbox.following(Executors.newCachedThreadPool());

    private static Server server;

    @BeforeAll
    static void start() throws Exception {
        server = application().start();
    }

    /** The filter is registered in the usual way, which leaves out asynchronous dispatches. */
    private static Server application() throws IOException {
        ConfineFilter filter =
            new ConfineFilter(Probe.policy("ab"), Map.of("/bc", Probe.policy("bc")));
        return new Server().with(servlets -> servlets.addFilter("sandbox", filter)
                .addMappingForUrlPatterns(null, false, "/*"))
            .serve("/", (request, response) -> response.getWriter().print(Probe.readable()))
            .serve("*.start", (request, response) -> {
                AsyncContext context = request.startAsync();
                context.start(() -> answer(context));
            })
            .serve("*.pool", (request, response) -> {
                AsyncContext context = request.startAsync();
                POOL.execute(() -> answer(context));
            })
            .serve("*.thread", (request, response) -> {
                AsyncContext context = request.startAsync();
                new Thread(() -> answer(context)).start();
            })
            .serve("*.dispatch", (request, response) -> {
                AsyncContext context = request.startAsync();
                String path = request.getQueryString();
                POOL.execute(() -> context.dispatch(path));
            })
            .serve("*.timeout", (request, response) -> {
                AsyncContext context = request.startAsync();
                context.setTimeout(1);
                context.addListener(new AnswerLate());
            })
            .serve("*.many", (request, response) -> startMany(request.startAsync()))
            .serve("*.echo", (request, response) -> new Echo(request.startAsync()).start());
    }

    @AfterEach
    void theContainersThreadsAreFree() throws Exception {
        Probe.assertNoThreadIsConfined();
    }

    @AfterAll
    static void stop() throws Exception {
        server.close();
        POOL.shutdown();
    }

    @Test
    void theWorkIsConfinedWhereverItGoesOn() throws Exception {
        for (String way : new String[] {"start", "pool", "thread", "timeout"}) {
            assertEquals("ab", server.get("/x." + way), way);
            assertEquals("bc", server.get("/bc/x." + way), way);
        }
    }

    @Test
    void aDispatchKeepsThePolicyAndARouteNarrowsIt() throws Exception {
        assertEquals("bc", server.get("/bc/x.dispatch?/other"));
        assertEquals("b", server.get("/x.dispatch?/bc"));
    }

    @Test
    void workersThatARequestMakesTomcatStartAreFree() throws Exception {
        assertEquals("bc", server.get("/bc/x.many"));
    }

    @Test
    void listenersMoveFiveMegabytesEachWay() throws Exception {
        SEEN.clear();
        assertArrayEquals(FilterTest.LARGE,
            server.post("/bc/x.echo", "application/octet-stream", FilterTest.LARGE));
        assertEquals(Set.of("read bc", "all read bc", "write bc"), SEEN);
    }

    @Test
    void allOfItWorksOnVirtualThreads() throws Exception {
        Jdk.assertEnds(0, "done", Jdk.NEWEST.program(AsyncTest.class, "-XX:+UseSerialGC"));
    }

    public static void main(String[] args) throws Exception {
        server = application();
        server.tomcat.getConnector().setProperty("useVirtualThreads", "true");
        server.start();
        try {
            AsyncTest test = new AsyncTest();
            assertEquals("bc", server.get("/bc"));
            test.theWorkIsConfinedWhereverItGoesOn();
            test.aDispatchKeepsThePolicyAndARouteNarrowsIt();
            test.listenersMoveFiveMegabytesEachWay();
            test.theContainersThreadsAreFree();
        } finally {
            stop();
        }
        System.out.println("done");
    }

    private static void answer(AsyncContext context) {
        try {
            context.getResponse().getWriter().print(Probe.readable());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        context.complete();
    }

    private static void startMany(AsyncContext context) {
        CountDownLatch started = new CountDownLatch(JOBS);
        for (int i = 0; i < JOBS; i++) {
            boolean answers = i == 0;
            context.start(() -> {
                started.countDown();
                try {
                    started.await();
                } catch (InterruptedException stopping) {
                    return;
                }
                if (answers) {
                    answer(context);
                }
            });
        }
    }

    private static final class AnswerLate implements AsyncListener {
        @Override
        public void onTimeout(AsyncEvent event) {
            answer(event.getAsyncContext());
        }

        @Override
        public void onComplete(AsyncEvent event) { }

        @Override
        public void onError(AsyncEvent event) { }

        @Override
        public void onStartAsync(AsyncEvent event) { }
    }

    /** Reads the whole body and then writes it back, and never blocks. */
    private static final class Echo implements ReadListener, WriteListener {
        private final AsyncContext context;
        private final ServletInputStream input;
        private final ServletOutputStream output;
        private final ByteArrayOutputStream body = new ByteArrayOutputStream();
        private boolean written;

        Echo(AsyncContext context) throws IOException {
            this.context = context;
            input = context.getRequest().getInputStream();
            output = context.getResponse().getOutputStream();
        }

        void start() {
            context.setTimeout(0);
            input.setReadListener(this);
        }

        @Override
        public void onDataAvailable() throws IOException {
            SEEN.add("read " + Probe.readable());
            byte[] bytes = new byte[65_536];
            while (!input.isFinished() && input.isReady()) {
                body.write(bytes, 0, Math.max(0, input.read(bytes)));
            }
        }

        @Override
        public void onAllDataRead() {
            SEEN.add("all read " + Probe.readable());
            output.setWriteListener(this);
        }

        @Override
        public void onWritePossible() throws IOException {
            SEEN.add("write " + Probe.readable());
            if (!written) {
                written = true;
                output.write(body.toByteArray());
            }
            if (output.isReady()) {
                context.complete();
            }
        }

        @Override
        public void onError(Throwable error) {
            SEEN.add(error.toString());
            context.complete();
        }
    }
}
