// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinPool.ForkJoinWorkerThreadFactory;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Keeps sandboxes off the threads that the JDK shares. A pool starts its threads from whichever
 * thread needs one, and they would inherit that thread's sandbox for good. So a confined thread
 * is given a stand-in to start, which has the real thread started from outside and then ends.
 */
public final class SharedThreads {
    private final Caller outside;
    private final BooleanSupplier wouldInherit;

    /** The test says whether a thread that the calling thread starts would be confined. */
    public SharedThreads(Caller outside, BooleanSupplier wouldInherit) {
        this.outside = outside;
        this.wouldInherit = wouldInherit;
    }

    /** One thread serves all of CompletableFuture's timeouts, and the first of them starts it. */
    public static void startTimer() {
        new CompletableFuture<>().completeOnTimeout(null, 0, TimeUnit.SECONDS);
    }

    /** Protects the common pool, the threads that wait for processes, and the carriers. */
    public void protectThoseOfTheJdk() {
        protect(ForkJoinPool.commonPool());
        JdkField.attempt("the threads that wait for processes", this::protectReapers);
        if (VirtualThreads.exist()) {
            JdkField.attempt("the carriers of virtual threads", () -> protect((Executor)
                new JdkField("java.lang.VirtualThread", "DEFAULT_SCHEDULER", Executor.class)
                    .get()));
        }
    }

    /** A ForkJoinPool also starts threads from inside its jobs, when they fork or block. */
    public void protect(Executor executor) {
        if (executor instanceof ForkJoinPool pool && !(pool.getFactory() instanceof Workers)) {
            JdkField.attempt("the threads of a ForkJoinPool", () ->
                new JdkField(ForkJoinPool.class.getName(), "factory",
                    ForkJoinWorkerThreadFactory.class).set(pool, new Workers(pool.getFactory())));
        }
    }

    private void protectReapers() throws ReflectiveOperationException {
        ThreadPoolExecutor pool = (ThreadPoolExecutor) new JdkField("java.lang.ProcessHandleImpl",
            "processReaperExecutor", Executor.class).get();
        ThreadFactory plain = pool.getThreadFactory();
        pool.setThreadFactory(work -> {
            Thread real = plain.newThread(work);
            if (!wouldInherit.getAsBoolean()) {
                return real;
            }
            Thread standIn = new Thread(() -> outside.run(real::start));
            standIn.setDaemon(true);
            return standIn;
        });
    }

    private final class Workers implements ForkJoinWorkerThreadFactory {
        private final ForkJoinWorkerThreadFactory plain;

        Workers(ForkJoinWorkerThreadFactory plain) {
            this.plain = plain;
        }

        @Override
        public ForkJoinWorkerThread newThread(ForkJoinPool pool) {
            ForkJoinWorkerThread real = plain.newThread(pool);
            if (real == null || !wouldInherit.getAsBoolean()) {
                return real;
            }
            // A worker joins its pool in run(), so the pool counts the real one in place of this.
            return new ForkJoinWorkerThread(pool) {
                @Override
                public void run() {
                    try {
                        outside.run(real::start);
                    } catch (OutOfMemoryError noThread) {
                        // Without any worker, the pool would wait for ever for the one it counted.
                        super.run();
                    }
                }
            };
        }
    }
}
