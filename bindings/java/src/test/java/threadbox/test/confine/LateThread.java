// SPDX-License-Identifier: MIT
package threadbox.test.confine;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.concurrent.FutureTask;
import threadbox.Threadbox;

/** Confined work starts a thread, which outlives main. */
final class LateThread {
    private LateThread() { }

    public static void main(String[] args) throws Exception {
        FutureTask<Thread> byDaemon = new FutureTask<>(() -> Threadbox.confine("",
            () -> new Thread(() -> { })));
        Thread daemon = new Thread(byDaemon);
        daemon.setDaemon(true);
        daemon.start();
        assertTrue(byDaemon.get().isDaemon());
        Thread main = Thread.currentThread();
        Threadbox.confine("", () -> {
            Thread late = new Thread(new FutureTask<>(() -> {
                main.join();
                System.out.println("after main");
                return null;
            }));
            assertFalse(late.isDaemon());
            late.start();
        });
    }
}
