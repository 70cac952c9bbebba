// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import threadbox.Action;
import threadbox.Policy;
import threadbox.Threadbox;

/** Makes confined code the first user of each pool that the JDK shares. */
final class ColdPools {
    private ColdPools() { }

    public static void main(String[] args) throws Exception {
        Policy policy = Policy.builder("proc rpath threading").name("Probe cold").build();
        CompletableFuture<String> timer = new CompletableFuture<>();
        CompletableFuture<Boolean> timerIsFree = timer.thenApply(text -> isFree());
        CountDownLatch together = new CountDownLatch(3);
        Action<Exception> firstUses = () -> {
            for (int i = 0; i < 3; i++) {
                ForkJoinPool.commonPool().submit(() -> {
                    together.countDown();
                    together.await();
                    return null;
                });
            }
            together.await();
            assertEquals(4950, IntStream.range(0, 100).parallel().sum());
            timer.completeOnTimeout("", 1, TimeUnit.MILLISECONDS);
            assertEquals(0, new ProcessBuilder("true").start().waitFor());
        };
        if (Boolean.getBoolean("call")) {
            Threadbox.run(policy, firstUses);
        } else {
            Threadbox.confine(policy, firstUses);
        }
        while (!timerIsFree.isDone()) {
            Thread.sleep(10);
        }
        assertEquals(true, timerIsFree.get());
        Probe.assertNoThreadIsConfined();
        assertEquals("a", Threadbox.confine(Probe.policy("a"), () -> CompletableFuture
            .supplyAsync(Probe::readable, Threadbox.following(ForkJoinPool.commonPool()))).get());
        Probe.assertNoThreadIsConfined();
        System.out.println("done");
    }

    private static boolean isFree() {
        return Threadbox.current().isEmpty();
    }
}
