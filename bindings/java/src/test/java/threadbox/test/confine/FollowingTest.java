// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import threadbox.Policy;
import threadbox.Threadbox;
import threadbox.test.Support;

/** Each pool is cold, so it is confined code that makes it start its threads. */
class FollowingTest {
    private final Policy a = Probe.policy("a");
    private final ScheduledExecutorService pool =
        Threadbox.following(Executors.newScheduledThreadPool(3));

    @AfterEach
    void thePoolsThreadsAreFree() throws Exception {
        try {
            Probe.assertNoThreadIsConfined();
        } finally {
            pool.shutdownNow();
        }
    }

    @Test
    void everyWayOfSubmittingIsFollowed() throws Exception {
        Callable<String> job = Probe::readable;
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        Runnable note = () -> seen.add(Probe.readable());
        Threadbox.confine(a, () -> {
            assertEquals("a", pool.submit(job).get());
            assertEquals("a", pool.invokeAll(List.of(job)).get(0).get());
            assertEquals("a", pool.invokeAll(List.of(job), Long.MAX_VALUE, MILLISECONDS)
                .get(0).get());
            assertEquals("a", pool.invokeAny(List.of(job)));
            assertEquals("a", pool.invokeAny(List.of(job), Long.MAX_VALUE, MILLISECONDS));
            assertEquals("a", pool.schedule(job, 1, MILLISECONDS).get());
            assertEquals("aa", CompletableFuture.supplyAsync(Probe::readable, pool)
                .thenApplyAsync(first -> first + Probe.readable(), pool).get());
            pool.execute(note);
            pool.submit(note);
            pool.submit(note, 0);
            pool.schedule(note, 1, MILLISECONDS);
        });
        assertEquals("aaaa", seen.take() + seen.take() + seen.take() + seen.take());
        assertEquals(Probe.FREE, pool.submit(job).get());
    }

    @Test
    void aRepeatingJobOutlivesItsCallAndItsPolicy() throws Exception {
        BlockingQueue<String> byRate = new LinkedBlockingQueue<>();
        BlockingQueue<String> byDelay = new LinkedBlockingQueue<>();
        List<Future<?>> jobs = Threadbox.confine(a, () -> List.of(
            pool.scheduleAtFixedRate(() -> byRate.add(Probe.readable()), 0, 50, MILLISECONDS),
            pool.scheduleWithFixedDelay(() -> byDelay.add(Probe.readable()), 0, 50, MILLISECONDS)));
        a.close();
        byRate.clear();
        byDelay.clear();
        assertEquals("aaaa", byRate.take() + byRate.take() + byDelay.take() + byDelay.take());
        jobs.forEach(job -> job.cancel(false));
    }

    @Test
    void interleavedJobsKeepTheirOwnRights() throws Exception {
        List<Policy> policies = List.of(a, Probe.policy("b"), Probe.policy("c"));
        List<Future<String>> results = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            results.add(Threadbox.confine(policies.get(i % 3), () -> pool.submit(Probe::readable)));
        }
        for (int i = 0; i < results.size(); i++) {
            assertEquals("" + Probe.FREE.charAt(i % 3), results.get(i).get());
        }
    }

    @Test
    void aJobKeepsEveryNestedPolicy() throws Exception {
        Policy bc = Probe.policy("bc");
        assertEquals("b", Threadbox.confine(Probe.policy("ab"),
            () -> Threadbox.confine(bc, () -> pool.submit(Probe::readable))).get());
    }

    @Test
    void aThreadThatInheritedItsSandboxPassesItOn() throws Exception {
        FutureTask<String> task = new FutureTask<>(() -> pool.submit(Probe::readable).get());
        Threadbox.confine(a, () -> new Thread(task).start());
        assertEquals("a", task.get());
    }

    @Test
    void theBuildingBlocksAreFollowedToo() throws Exception {
        Policy b = Probe.reading("b").onViolation(Policy.OnViolation.DENY).build();
        assertEquals("b", Threadbox.call(b, () -> pool.submit(Probe::readable)).get());
    }

    @Test
    void aSandboxThatCannotBeFollowedIsAnError() throws Exception {
        FutureTask<Void> task = new FutureTask<>(() -> Support.assertFails(Support.ENOTSUP,
            "cannot follow", () -> pool.submit(Probe::readable)), null);
        Thread madeOutside = new Thread(task);
        Threadbox.confine(a, madeOutside::start);
        task.get();
    }

    @Test
    void aWorkerThatAJobStartsIsFree() throws Exception {
        ForkJoinPool plain = new ForkJoinPool(4);
        ExecutorService following = Threadbox.following((ExecutorService) plain);
        CompletableFuture<String> other = new CompletableFuture<>();
        Future<String> job = Threadbox.confine(a, () -> following.submit(() -> {
            plain.execute(() -> other.complete(Probe.readable()));
            while (!other.isDone()) {
                Thread.sleep(10);
            }
            return Probe.readable();
        }));
        assertEquals(Probe.FREE, other.get());
        assertEquals("a", job.get());
        plain.shutdown();
    }

    @Test
    void anExecutorThatRunsTheJobAtOnceStillConfinesIt() throws Exception {
        FutureTask<String> task = new FutureTask<>(Probe::readable);
        Threadbox.confine(a, () -> Threadbox.following(Runnable::run).execute(task));
        assertEquals("a", task.get());
    }

    @Test
    void aRejectedJobLeavesTheCallerConfined() {
        pool.shutdown();
        Threadbox.confine(a, () -> {
            assertThrows(RejectedExecutionException.class, () -> pool.execute(Probe::readable));
            assertThrows(NullPointerException.class, () -> pool.execute(null));
            assertEquals("a", Probe.readable());
        });
    }
}
