// SPDX-License-Identifier: MIT
package threadbox;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import threadbox.internal.Errand;

/**
 * Unconfined platform threads, which run a task for a thread that cannot leave its sandbox or, if
 * it is virtual, enter one. They descend from one thread that was started before any sandbox.
 */
final class Deputies {
    /** Any thread can use these to run a task in no sandbox. */
    static final Rights RIGHTS = new Rights() {
        @Override
        public <T, E extends Exception> T call(Task<T, E> task) throws E {
            return callOutside(task);
        }
    };

    private static final int IDLE_SECONDS = 60;
    private static final BlockingQueue<Errand<?>> FOR_STARTER = new LinkedBlockingQueue<>();
    private static final BlockingQueue<Errand<?>> FOR_IDLE = new SynchronousQueue<>();

    private static volatile int layers;

    private Deputies() { }

    static void start() {
        CompletableFuture<Integer> counted = new CompletableFuture<>();
        newThread("threadbox-starter", () -> {
            counted.complete(Sandbox.countLayers());
            startDeputies();
        }).start();
        layers = counted.join();
    }

    /** Counts the layers that even a deputy has, because the JVM was started in them. */
    static int layers() {
        return layers;
    }

    /** Runs a task on a deputy, and waits for it. An interrupt is passed on to the task. */
    static <T, E extends Exception> T call(Task<T, E> task) throws E {
        Errand<T> errand = new Errand<>(task::call, null);
        if (!FOR_IDLE.offer(errand)) {
            FOR_STARTER.add(errand);
        }
        return errand.await();
    }

    /** Runs a task in no sandbox: on the calling thread if that has none. */
    static <T, E extends Exception> T callOutside(Task<T, E> task) throws E {
        return ThreadLayers.countOwn() == 0 ? task.call() : call(task);
    }

    private static void startDeputies() {
        while (true) {
            try {
                startDeputy(FOR_STARTER.take());
            } catch (InterruptedException ignored) {
                // Nothing could replace this thread, so it lasts as long as the JVM.
            }
        }
    }

    private static void startDeputy(Errand<?> errand) {
        // Under a ceiling without threading, this thread is the only deputy that there can be.
        if (Library.canStartThread() == 0) {
            errand.run();
            return;
        }
        try {
            newThread("threadbox-deputy", () -> serve(errand)).start();
        } catch (OutOfMemoryError noThread) {
            errand.finish(noThread);
        }
    }

    private static void serve(Errand<?> first) {
        try {
            Errand<?> errand = first;
            while (errand != null) {
                errand.run();
                // A task that called permissions() has made this thread unfit for the next.
                errand = ThreadLayers.countOwn() > 0 ? null
                    : FOR_IDLE.poll(IDLE_SECONDS, TimeUnit.SECONDS);
            }
        } catch (InterruptedException ignored) {
            // The next errand starts another deputy.
        }
    }

    private static Thread newThread(String name, Runnable work) {
        Thread thread = new Thread(null, work, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(null);
        return thread;
    }
}
