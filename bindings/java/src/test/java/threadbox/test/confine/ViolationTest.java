// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import threadbox.Action;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.Violation;
import threadbox.test.Jdk;
import threadbox.test.Support;

class ViolationTest {
    @BeforeAll
    static void makeTheFilesOutsideAnySandbox() {
        assertEquals(Probe.FREE, Probe.readable());
    }

    static Stream<Arguments> errors() {
        return Stream.of(
            error("rpath", IOException.class, () -> Files.readString(Probe.file('a'))),
            error("wpath", IOException.class, () -> Files.writeString(Probe.file('a'), "a")),
            error("net", IOException.class, () -> new ServerSocket(0).close()),
            error("net", IOException.class, () -> InetAddress.getByName("nowhere.invalid")),
            error("proc", IOException.class, () -> new ProcessBuilder("true").start()),
            error("threading", OutOfMemoryError.class, () -> new Thread(() -> { }).start()));
    }

    private static Arguments error(String promise, Class<?> type, Action<Exception> action) {
        return Arguments.of(promise, type, action);
    }

    @ParameterizedTest
    @MethodSource("errors")
    void anExceptionKeepsItsTypeAndNamesThePromise(String promise, Class<Throwable> type,
            Action<Exception> action) {
        Policy policy = Support.denying("").name("Errors").inherit(false).build();
        for (Action<Exception> call : List.<Action<Exception>>of(
                () -> Threadbox.confine(policy, action), () -> Threadbox.run(policy, action))) {
            Throwable thrown = assertThrows(type, call::run);
            List<Violation> notes = Stream.of(thrown.getSuppressed())
                .filter(Violation.class::isInstance).map(Violation.class::cast).toList();
            // The JDK remembers a failed look-up, so the second call need not ask again.
            if (!notes.isEmpty() || !(thrown instanceof java.net.UnknownHostException)) {
                assertTrue(notes.stream().anyMatch(note -> note.getMessage()
                    .contains("(" + promise + " promise)")), thrown + " " + notes);
                assertEquals("Errors", notes.get(0).sandbox());
            }
        }
    }

    @Test
    void theCallerLearnsOfASwallowedViolation() {
        assertEquals("ab", Threadbox.confine(Probe.policy("ab"), Probe::readable));
        Violation violation = Threadbox.lastViolation().orElseThrow();
        assertEquals(List.of("Probe ab", "rpath", "read", Probe.file('c').toString()),
            List.of(violation.sandbox(), violation.promise().orElseThrow(), violation.operation(),
                violation.target().orElseThrow()));
        assertEquals(Optional.of(".read(Path.of(\"" + Probe.file('c') + "\"))"), violation.cure());
        assertTrue(violation.refused());
        assertEquals(Optional.empty(), Threadbox.confine("", Threadbox::lastViolation));
    }

    @Test
    void aHealthyCallsExceptionGainsNothing() {
        Threadbox.confine(Probe.policy("a"), Probe::readable);
        assertEquals(0, assertThrows(IOException.class, () -> Threadbox.confine("", () -> {
            throw new IOException();
        })).getSuppressed().length);
    }

    @Test
    void aJobInAPoolCountsForItsWork() throws Exception {
        ExecutorService pool = Threadbox.following(Executors.newSingleThreadExecutor());
        try {
            assertEquals(Optional.of(Probe.file('c').toString()),
                Threadbox.confine(Probe.policy("ab"), () -> {
                    pool.submit(Probe::readable).get();
                    return Threadbox.lastViolation().orElseThrow().target();
                }));
        } finally {
            pool.shutdown();
        }
    }

    @Test
    void aFloodIsOneRecordAndAPathStaysText(@TempDir Path directory) throws Exception {
        Path file = Files.createFile(directory.resolve("a\nSEVERE: forged"));
        Policy policy = Policy.builder("").name("Flood").build();
        List<String> records = new ArrayList<>();
        Logger logger = Logger.getLogger("threadbox");
        Handler handler = new Handler() {
            @Override
            public void publish(LogRecord record) {
                records.add(record.getLevel() + " " + record.getMessage());
            }

            @Override
            public void flush() { }

            @Override
            public void close() { }
        };
        logger.addHandler(handler);
        for (int i = 0; i < 50; i++) {
            Support.assertRefused(() -> Threadbox.confine(policy, () -> Files.readString(file)));
        }
        logger.removeHandler(handler);
        assertEquals(1, records.size(), records.toString());
        assertTrue(records.get(0).matches("WARNING the sandbox \"Flood\" refused to read .*"
            + "a\\\\012SEVERE.*; at .*ViolationTest.java:\\d+\\)"), records.get(0));
        assertEquals(50, Threadbox.lastViolation().orElseThrow().count());
    }

    @ParameterizedTest
    @CsvSource({"deny, a a true", "report, abc a false", "off, abc a none"})
    void theModeReachesConfineAndNoReleasedCall(String mode, String line) throws Exception {
        ProcessBuilder program = Jdk.OLDEST.program(Modes.class,
            "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"));
        program.environment().put("THREADBOX_MODE", mode);
        Jdk.assertEnds(0, line, program);
    }

    @Test
    void aSectionLoadsAndShowsItsContents(@TempDir Path directory) throws Exception {
        Path file = Files.writeString(directory.resolve("app.policy"),
            "version = 2\n[Login]\npromises = net\n[Other]\npromises = proc\n");
        Policy policy = Policy.load(file, "Login");
        assertEquals(List.of("net"), policy.promises());
        assertEquals("version = 1\nname = Login\npromises = net\n", policy.toText());
        assertFalse(Threadbox.confine(policy, Probe::readable).contains("a"));
        Support.assertFails(Support.EINVAL, "no section [Absent]",
            () -> Policy.load(file, "Absent"));
    }

    static final class Modes {
        private Modes() { }

        public static void main(String[] args) {
            String confined = Threadbox.confine(Probe.policy("a"), Probe::readable);
            String refused =
                Threadbox.lastViolation().map(each -> "" + each.refused()).orElse("none");
            Policy released = Probe.reading("a").onViolation(Policy.OnViolation.DENY).build();
            System.out.println(confined + " " + Threadbox.call(released, Probe::readable) + " "
                + refused);
        }
    }
}
