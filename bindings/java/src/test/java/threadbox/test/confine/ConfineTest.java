// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import threadbox.Policy;
import threadbox.Rights;
import threadbox.Scope;
import threadbox.Threadbox;
import threadbox.test.Jdk;
import threadbox.test.Support;

@SuppressWarnings("try")
class ConfineTest {
    private final Policy a = Probe.policy("a");

    @Test
    @Tag("module")
    void runsOnTheCallersThread() {
        assertSame(Thread.currentThread(), Threadbox.confine(a, Thread::currentThread));
    }

    @Test
    void bindsOnlyTheCall() {
        assertEquals("a", Threadbox.confine(a, Probe::readable));
        assertEquals("", Threadbox.confine("", Probe::readable));
        assertEquals(Probe.FREE, Probe.readable());
    }

    @Test
    void throwsTheTasksOwnException() {
        IOException own = new IOException();
        assertSame(own, assertThrows(IOException.class, () -> Threadbox.confine(a, () -> {
            throw own;
        })));
        assertEquals(Probe.FREE, Probe.readable());
    }

    @Test
    void deniesUnlessThePolicyNamesItsMode() {
        Policy kills = Policy.builder("").onViolation(Policy.OnViolation.KILL).build();
        assertEquals("deny", Threadbox.confine(a, Threadbox::current).orElseThrow().mode());
        assertEquals("kill", Threadbox.confine(kills, Threadbox::current).orElseThrow().mode());
        assertEquals("kill", Threadbox.call(a, Threadbox::current).orElseThrow().mode());
    }

    @Test
    void aNewThreadNeedsNoPromiseAndIsConfined() throws Exception {
        FutureTask<String> task = new FutureTask<>(Probe::readable);
        Threadbox.confine(a, () -> new Thread(task).start());
        assertEquals("a", task.get());
    }

    @Test
    void nestedCallsIntersect() {
        Policy bc = Probe.policy("bc");
        Threadbox.confine(Probe.policy("ab"), () -> {
            assertEquals("b", Threadbox.confine(bc, Probe::readable));
            assertEquals("ab", Threadbox.confine("rpath net", Probe::readable));
            assertEquals("ab", Probe.readable());
        });
    }

    @Test
    @Tag("module")
    void aScopeAroundItBindsItToo() {
        Policy c = Probe.reading("c").onViolation(Policy.OnViolation.DENY).build();
        try (Scope scope = Threadbox.scope(c)) {
            assertEquals("c", Threadbox.confine("rpath", Probe::readable));
        }
    }

    @Test
    void recursionDoesNotRunOutOfLayers() {
        Policy[] policies = {Probe.policy("ab"), Probe.policy("bc")};
        assertEquals("b", recurse(policies, 200));
    }

    private static String recurse(Policy[] policies, int depth) {
        return depth == 0 ? Probe.readable()
            : Threadbox.confine(policies[depth % 2], () -> recurse(policies, depth - 1));
    }

    @Test
    void aStackOverflowLeavesTheThreadFree() {
        assertThrows(StackOverflowError.class, () -> Threadbox.confine(a, ConfineTest::overflow));
        assertEquals(Probe.FREE, Probe.readable());
    }

    private static int overflow() {
        return overflow() + 1;
    }

    @Test
    void capturedRightsReplaceThoseOfTheThreadThatUsesThem() {
        Rights rights = Threadbox.confine(a, Threadbox::rights);
        a.close();
        assertEquals("a", rights.call(Probe::readable));
        assertEquals("ab", Threadbox.confine(Probe.policy("b"),
            () -> rights.call(Probe::readable) + Probe.readable()));
    }

    @Test
    void badInputRunsNothing() {
        Support.assertFails(Support.EINVAL, "rpth", () -> Threadbox.confine("rpth", this::never));
        Support.assertFails(Support.EINVAL, "null",
            () -> Threadbox.confine((String) null, this::never));
        a.close();
        Support.assertFails(Support.EINVAL, "closed", () -> Threadbox.confine(a, this::never));
    }

    private void never() {
        fail("the guarded code ran");
    }

    @ParameterizedTest
    @EnumSource
    void theJdksOwnThreadsStayFree(Jdk jdk) throws Exception {
        Jdk.assertEnds(0, "done", jdk.program(ColdPools.class, "-XX:+UseSerialGC",
            "-Djava.util.concurrent.ForkJoinPool.common.parallelism=4"));
    }

    @Test
    void virtualThreadsAreConfinedAndTheirCarriersAreNot() throws Exception {
        Jdk.assertEnds(0, "done", Jdk.NEWEST.program(VirtualWork.class, "-XX:+UseSerialGC"));
    }

    @Test
    void exitingDoesNotConfineTheShutdownHooks() throws Exception {
        Jdk.assertEnds(3, Probe.FREE, Jdk.OLDEST.program(ExitInside.class, "-XX:+UseSerialGC"));
    }

    @Test
    void theModuleNeedsNoServlets() throws Exception {
        ProcessBuilder program = Jdk.OLDEST.program(FewModules.class, "-XX:+UseSerialGC",
            "--module-path", "build/java", "--add-modules", "threadbox",
            "--limit-modules", "threadbox,java.logging");
        Jdk.assertEnds(0, "deny, servlets false", program);
    }
}
