// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.logging.FileHandler;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Jdk;
import threadbox.test.Support;

class TrustedTest {
    private final Policy a = Probe.policy("a");
    private final Callable<?> trusted = Threadbox.trusted(Callable.class, Probe::readable);

    @Test
    void runsWithItsMakersRightsAndThenReturnsToTheSandbox() throws Exception {
        assertEquals("abc a", Threadbox.confine(a, () -> trusted.call() + " " + Probe.readable()));
    }

    @Test
    void servesAThreadThatCannotLeaveItsSandbox() throws Exception {
        FutureTask<String> task = new FutureTask<>(() -> trusted.call() + " " + Probe.readable());
        Threadbox.confine(a, () -> new Thread(task).start());
        assertEquals("abc a", task.get());
        assertEquals(Probe.FREE, Threadbox.call("", trusted::call));
    }

    @Test
    void anExceptionReturnsToTheSandboxToo() {
        IOException own = new IOException();
        Callable<?> failing = Threadbox.trusted(Callable.class, () -> {
            throw own;
        });
        Threadbox.confine(a, () -> {
            assertSame(own, assertThrows(IOException.class, failing::call));
            assertEquals("a", Probe.readable());
        });
    }

    @Test
    void cannotBeMadeInASandbox() {
        Runnable job = Probe::readable;
        Support.assertFails(Support.EPERM, "at start-up",
            () -> Threadbox.confine(a, () -> Threadbox.trusted(Runnable.class, job)));
        Support.assertFails(Support.EPERM, "at start-up",
            () -> Threadbox.call("", () -> Threadbox.trusted(Runnable.class, job)));
    }

    @Test
    void aLogRotates(@TempDir Path logs) throws Exception {
        Logger logger = quietLogger("rotating");
        Handler handler = new FileHandler(logs + "/log%g", 1, 10);
        logger.addHandler(handler);
        Threadbox.confine(a, () -> {
            logger.info("first");
            Support.onThread(() -> logger.info("second"));
            logger.info("third");
            Support.assertRefused(() -> Files.readString(logs.resolve("log1")));
        });
        assertEquals(List.of(handler), List.of(logger.getHandlers()));
        logger.removeHandler(handler);
        handler.close();
        for (int i = 0; i < 3; i++) {
            assertEquals(List.of("third", "second", "first").get(i), Files.readString(
                logs.resolve("log" + (i + 1))).replaceAll("(?s).*<message>(.*)</message>.*", "$1"));
        }
    }

    @Test
    void onlyHandlersThatWereAddedOutsideAreTrusted() {
        List<String> seen = new ArrayList<>();
        Logger logger = quietLogger("mixed");
        logger.addHandler(noting(seen));
        Threadbox.confine(a, () -> {
            logger.addHandler(noting(seen));
            logger.info("");
        });
        assertEquals(List.of(Probe.FREE, "a"), seen);
    }

    @Test
    void theBuildingBlocksTrustNoHandler() {
        List<String> seen = new ArrayList<>();
        Logger logger = quietLogger("released");
        logger.addHandler(noting(seen));
        Threadbox.run(Support.denying("").build(), () -> logger.info(""));
        assertEquals(List.of(""), seen);
    }

    @Test
    void handlersAreTrustedOnTheNewestJdkToo(@TempDir Path logs) throws Exception {
        Jdk.assertEnds(0, "done",
            Jdk.NEWEST.program(TrustedTest.class, "-XX:+UseSerialGC", "-Dlogs=" + logs));
    }

    public static void main(String[] args) throws Exception {
        TrustedTest test = new TrustedTest();
        test.aLogRotates(Path.of(System.getProperty("logs")));
        test.onlyHandlersThatWereAddedOutsideAreTrusted();
        test.theBuildingBlocksTrustNoHandler();
        System.out.println("done");
    }

    private static Logger quietLogger(String name) {
        Logger logger = Logger.getLogger(name);
        logger.setUseParentHandlers(false);
        return logger;
    }

    private static Handler noting(List<String> seen) {
        return new StreamHandler() {
            @Override
            public void publish(LogRecord record) {
                seen.add(Probe.readable());
            }
        };
    }
}
