// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Jdk;
import threadbox.test.Support;

@Tag("compat")
class WorkersTest {
    private static final int EOVERFLOW = 75;

    private final Policy a = Probe.policy("a");

    @BeforeAll
    static void needsCompat() {
        assertTrue(Support.isCompat(), "these tests need a kernel without the module");
    }

    @Test
    void aWorkerIsUsedAgainAndRetiresWhenIdle() throws Exception {
        Thread worker = worker();
        assertNotSame(Thread.currentThread(), worker);
        assertSame(worker, worker());
        assertTrue(worker.isDaemon());
        worker.join();
        assertEquals("a", Threadbox.confine(a, Probe::readable));
    }

    @Test
    void aWorkerThatNarrowedItselfIsNotUsedAgain() {
        Policy nothing = Support.denying("").build();
        assertEquals("", Threadbox.confine(a, () -> {
            Threadbox.permissions(nothing);
            return Probe.readable() + Threadbox.confine("rpath", Probe::readable);
        }));
        assertEquals("a", Threadbox.confine(a, Probe::readable));
    }

    @Test
    void aWorkerWithAnOldBaselineIsNotUsedAgain(@TempDir Path classes) throws Exception {
        Thread before = worker();
        Support.onThread(() -> {
            Thread.currentThread().setContextClassLoader(
                new URLClassLoader(new URL[] {classes.toUri().toURL()}));
            assertNotSame(before, worker());
        });
    }

    @Test
    void aLateInterruptDoesNotReachTheNextTask() {
        for (int i = 0; i < 100; i++) {
            worker().interrupt();
            assertFalse(Threadbox.confine(a, Thread::interrupted));
        }
    }

    @Test
    void tooManyLayersAreAnError() {
        Support.assertFails(EOVERFLOW, "16", () -> nest(1));
        assertEquals("a", Threadbox.confine(a, Probe::readable));
    }

    @Test
    void anUnknownSandboxIsNotLeftBehind() throws Exception {
        FutureTask<Void> task = new FutureTask<>(() -> Support.assertFails(Support.ENOTSUP,
            "cannot follow", () -> Threadbox.confine("rpath", Probe::readable)), null);
        Thread madeOutside = new Thread(task);
        Threadbox.confine(a, madeOutside::start);
        task.get();
    }

    @Test
    void aScopePointsToConfine() {
        Support.assertFails(Support.ENOTSUP, "use confine", () -> Threadbox.scope(a));
    }

    @Test
    void theLimitHoldsAndCausesNoDeadlock() throws Exception {
        Jdk.assertEnds(0, "done", Jdk.OLDEST.program(Crowd.class, "-XX:+UseSerialGC",
            "-Dthreadbox.workers=" + Crowd.LIMIT));
    }

    @Test
    void idleWorkersMakeWayForACeiling() throws Exception {
        Jdk.assertEnds(0, "done", Jdk.OLDEST.program(Ceiling.class, "-XX:+UseSerialGC",
            "-XX:-UseDynamicNumberOfCompilerThreads"));
    }

    @Test
    void aHangOnTheCallersLockIsExplained() throws Exception {
        Process process = Jdk.OLDEST.program(HeldLock.class, "-XX:+UseSerialGC").start();
        try {
            String line = process.inputReader().readLine();
            assertTrue(line.contains("which its caller \"main\" holds"), line);
        } finally {
            process.destroyForcibly();
        }
    }

    private Thread worker() {
        return Threadbox.confine(a, Thread::currentThread);
    }

    /** Each depth has another number of rules, so that no two policies are equal. */
    private static void nest(int depth) {
        Policy.Builder builder = Policy.builder("");
        for (int i = 0; i < depth; i++) {
            builder.read(Probe.file('a'));
        }
        Threadbox.confine(builder.build(), () -> nest(depth + 1));
    }
}
