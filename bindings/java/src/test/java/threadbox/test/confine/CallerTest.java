// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Jdk;
import threadbox.test.Support;

/** What a task shares with its caller, whichever thread the backend runs it on. */
class CallerTest {
    private final Policy a = Probe.policy("a");

    @Test
    void anInterruptReachesANestedTask() {
        Thread caller = Thread.currentThread();
        assertThrows(InterruptedException.class, () -> Threadbox.confine(a, () ->
            Threadbox.confine("", () -> {
                caller.interrupt();
                new CountDownLatch(1).await();
            })));
        assertFalse(Thread.interrupted());
    }

    @Test
    void theInterruptFlagGoesInAndComesOut() {
        for (int i = 0; i < 100; i++) {
            Thread.currentThread().interrupt();
            assertTrue(Threadbox.confine(a, Thread::interrupted));
            assertFalse(Thread.interrupted());
            Threadbox.confine(a, () -> Thread.currentThread().interrupt());
            assertTrue(Thread.interrupted());
            assertFalse(Threadbox.confine(a, Thread::interrupted));
        }
    }

    @Test
    void theTaskHasItsCallersClassLoader() throws Exception {
        Threadbox.confine(a, Probe::readable);
        Support.onThread(() -> {
            ClassLoader loader = new ClassLoader() { };
            Thread.currentThread().setContextClassLoader(loader);
            assertSame(loader,
                Threadbox.confine(a, () -> Thread.currentThread().getContextClassLoader()));
        });
    }

    @Test
    void trustedCodeRunsOnTheCallersThread() throws Exception {
        Callable<?> trusted = Threadbox.trusted(Callable.class, Thread::currentThread);
        assertSame(Thread.currentThread(),
            Threadbox.confine(a, () -> Threadbox.confine("", trusted::call)));
    }

    @Test
    void trustedCodeMayConfineInTurn() throws Exception {
        Policy b = Probe.policy("b");
        Callable<?> inner = Threadbox.trusted(Callable.class, Probe::readable);
        Callable<?> outer = Threadbox.trusted(Callable.class,
            () -> Threadbox.confine(b, () -> Probe.readable() + " " + inner.call()));
        assertEquals("b abc a", Threadbox.confine(a, () -> outer.call() + " " + Probe.readable()));
    }

    @Test
    void aJobThatRunsAtOnceHasItsSubmittersLocks() {
        Executor direct = Threadbox.following(Runnable::run);
        Threadbox.confine(a, () -> {
            synchronized (direct) {
                direct.execute(() -> assertTrue(Thread.holdsLock(direct)));
            }
        });
    }

    @Test
    void aSandboxForGoodBindsTheTaskEvenAfterItsPolicyIsClosed() throws Exception {
        Policy bc = Probe.policy("bc");
        Support.onThread(() -> {
            try (Policy ab = denying("ab")) {
                Threadbox.permissions(ab);
            }
            assertEquals("b", Threadbox.confine(bc, Probe::readable));
            assertEquals("ab", Probe.readable());
        });
    }

    @Test
    void callNestsWithoutThreading() {
        Policy bc = denying("bc");
        Threadbox.run(denying("ab"), () -> {
            assertEquals("b", Threadbox.call(bc, Probe::readable));
            Support.assertFails(Support.EPERM, "net", () -> Threadbox.call("net", Probe::readable));
            assertEquals("ab", Probe.readable());
        });
        assertEquals("b", Threadbox.confine(Probe.policy("ab"),
            () -> Threadbox.call(bc, Probe::readable)));
    }

    @ParameterizedTest
    @EnumSource
    void theJvmWaitsForTheThreadsThatTheWorkStartedAndNoOthers(Jdk jdk) throws Exception {
        Jdk.assertEnds(0, "after main", jdk.program(LateThread.class, "-XX:+UseSerialGC"));
    }

    @ParameterizedTest
    @EnumSource
    void aBuildingBlockLeavesTheJdksThreadsFree(Jdk jdk) throws Exception {
        Jdk.assertEnds(0, "done", jdk.program(ColdPools.class, "-XX:+UseSerialGC", "-Dcall=true",
            "-Djava.util.concurrent.ForkJoinPool.common.parallelism=4"));
    }

    private static Policy denying(String names) {
        return Probe.reading(names).onViolation(Policy.OnViolation.DENY).build();
    }
}
