// SPDX-License-Identifier: MIT
package threadbox.test;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.Test;
import threadbox.Policy;
import threadbox.Sandbox;
import threadbox.Threadbox;
import threadbox.ThreadboxException;

class ThreadboxTest {
    @Test
    void describesItself() throws Exception {
        Threadbox.sandbox_ps();
        assertEquals("lsm", Threadbox.backend());
        assertEquals(Files.readString(Path.of("VERSION")).strip(), Threadbox.version());
    }

    @Test
    void permissionsBindOneThread() throws Exception {
        Support.onThread(() -> {
            Threadbox.permissions("rpath net", "Zürich 🔒");
            assertEquals(
                new Sandbox(Set.of("rpath", "net"), "Zürich 🔒", "kill", 1, 0, 0,
                    false, false, false),
                Threadbox.current().orElseThrow());
            Support.assertFails(Support.EPERM, "wpath", () -> Threadbox.permissions("wpath"));
            Threadbox.permissions("rpath");
            assertEquals(Set.of("rpath"), Threadbox.current().orElseThrow().promises());
        });
        assertEquals(Optional.empty(), Threadbox.current());
    }

    @Test
    void complainingStopsNothing() throws Exception {
        Support.onThread(() -> {
            Threadbox.permissions("", "trial", true);
            assertEquals("complain", Threadbox.current().orElseThrow().mode());
            assertFalse(Files.readString(Support.DATA).isEmpty());
        });
    }

    @Test
    void badInputRunsNothing() {
        List<String> ran = new ArrayList<>();
        Support.assertFails(Support.EINVAL, "rpth", () -> Threadbox.run("rpth", () -> ran.add("")));
        Support.assertFails(Support.EINVAL, "NUL", () -> Threadbox.run("net\0", () -> ran.add("")));
        Support.assertFails(Support.EINVAL, "surrogate", () -> Threadbox.permissions("", "\ud800"));
        Support.assertFails(Support.EINVAL, "null", () -> Threadbox.permissions((String) null));
        assertEquals(List.of(), ran);
        assertEquals(Optional.empty(), Threadbox.current());
    }

    @Test
    void callUsesAFreshConfinedThread() {
        assertNotSame(Thread.currentThread(), Threadbox.call("", Thread::currentThread));
        Policy nothing = Support.denying("").build();
        Support.assertRefused(() -> Threadbox.call(nothing, () -> Files.readString(Support.DATA)));
    }

    @Test
    void callRethrowsTheSameObject() {
        IOException checked = new IOException();
        Error error = new StackOverflowError();
        assertSame(checked, assertThrows(IOException.class, () -> Threadbox.run("", () -> {
            throw checked;
        })));
        assertSame(error, assertThrows(Error.class, () -> Threadbox.run("", () -> {
            throw error;
        })));
    }

    @Test
    void callPassesOnAnInterrupt() {
        Thread caller = Thread.currentThread();
        assertThrows(InterruptedException.class, () -> Threadbox.run("", () -> {
            caller.interrupt();
            new CountDownLatch(1).await();
        }));
        assertFalse(Thread.interrupted());
    }

    @Test
    void callKeepsAnInterruptThatTheTaskIgnores() {
        Thread.currentThread().interrupt();
        assertEquals(7, Threadbox.call("", () -> 7));
        assertTrue(Thread.interrupted());
    }

    @Test
    void callRunsInPlaceWithoutThreading() {
        Threadbox.run("rpath", () -> {
            assertSame(Thread.currentThread(), Threadbox.call("", Thread::currentThread));
            assertEquals(1, Threadbox.call("", Threadbox::current).orElseThrow().scopes());
            assertEquals(0, Threadbox.current().orElseThrow().scopes());
        });
    }

    @Test
    void callMayPromiseMoreThanAThreadingCaller() {
        Optional<Sandbox> inner =
            Threadbox.call("threading", () -> Threadbox.call("net", Threadbox::current));
        assertEquals(Set.of("net"), inner.orElseThrow().promises());
    }

    @Test
    void factoryThreadsAreConfined() throws Exception {
        ThreadFactory factory = Threadbox.threadFactory("rpath");
        ExecutorService pool = Executors.newFixedThreadPool(1, factory);
        assertEquals(Set.of("rpath"), pool.submit(Threadbox::current).get().get().promises());
        assertNull(pool.submit(() -> factory.newThread(() -> { })).get());
        pool.shutdown();
    }

    @Test
    void poolThatCannotStartSaysSo() {
        ExecutorService pool = Executors.newFixedThreadPool(1, Threadbox.threadFactory(""));
        String message = Threadbox.call("rpath", () ->
                assertThrows(ThreadboxException.class, () -> pool.submit(() -> { })).getMessage());
        assertTrue(message.contains("lacks threading"), message);
        pool.shutdown();
    }

    @Test
    void factoryThreadsFailClosed() throws Exception {
        List<Object> seen = new ArrayList<>();
        Policy policy = Policy.builder("").build();
        Thread thread = Threadbox.threadFactory(policy).newThread(() -> seen.add("ran"));
        thread.setUncaughtExceptionHandler((dying, error) -> seen.add(error.getClass()));
        policy.close();
        thread.start();
        thread.join();
        assertEquals(List.of(ThreadboxException.class), seen);
    }
}
