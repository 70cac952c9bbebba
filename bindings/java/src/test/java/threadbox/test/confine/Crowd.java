// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import threadbox.Policy;
import threadbox.Threadbox;

/** Has more callers, and more policies, than there may be workers. */
final class Crowd {
    static final int LIMIT = 2;

    private static final int CALLERS = 40;

    private Crowd() { }

    public static void main(String[] args) throws Exception {
        Policy ab = Probe.policy("ab");
        Policy bc = Probe.policy("bc");
        Set<Thread> workers = ConcurrentHashMap.newKeySet();
        together(CALLERS, () -> Threadbox.confine(ab, () -> {
            Thread.sleep(10);
            return workers.add(Thread.currentThread());
        }));
        // A busy machine may stall for long enough to let a few more in.
        assertTrue(workers.size() < CALLERS / 2, workers.size() + " workers");

        CyclicBarrier all = new CyclicBarrier(LIMIT * 3);
        together(LIMIT * 3, () -> Threadbox.confine(ab, () -> Threadbox.confine(bc, () -> {
            assertEquals("b", Probe.readable());
            return all.await();
        })));

        // A call that is let in beyond the limit finds a warm worker too.
        CyclicBarrier full = new CyclicBarrier(LIMIT);
        CyclicBarrier done = new CyclicBarrier(LIMIT);
        Callable<?> extra = Threadbox.trusted(Callable.class,
            () -> Threadbox.confine(bc, Thread::currentThread));
        together(LIMIT, () -> Threadbox.confine(ab, () -> {
            if (full.await() == 0) {
                assertEquals(extra.call(), extra.call());
            }
            return done.await();
        }));

        Thread oldest = Threadbox.confine(ab, Thread::currentThread);
        for (int i = 0; i < LIMIT; i++) {
            Threadbox.confine(Probe.policy("c"), Probe::readable);
        }
        assertTrue(oldest != Threadbox.confine(ab, Thread::currentThread));
        System.out.println("done");
    }

    private static void together(int count, Callable<Object> call) throws Exception {
        ExecutorService callers = Executors.newCachedThreadPool();
        try {
            for (Future<Object> result : callers.invokeAll(Collections.nCopies(count, call))) {
                result.get();
            }
        } finally {
            callers.shutdown();
        }
    }
}
