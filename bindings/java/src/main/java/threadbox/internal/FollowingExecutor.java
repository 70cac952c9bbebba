// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * Gives each job the rights of its submitter. The job is handed over from outside the sandbox,
 * because that is when an executor starts its threads.
 */
public class FollowingExecutor implements Executor {
    final Caller outside;
    private final Supplier<Caller> submitter;
    private final Executor executor;

    /** Wraps the executor. The supplier captures the rights of the thread that asks it. */
    public FollowingExecutor(Supplier<Caller> submitter, Caller outside, Executor executor) {
        this.submitter = submitter;
        this.executor = executor;
        this.outside = outside;
    }

    @Override
    public void execute(Runnable job) {
        Runnable bound = bind(job);
        outside.run(() -> executor.execute(bound));
    }

    final Runnable bind(Runnable job) {
        return new Job(submitter.get(), Objects.requireNonNull(job, "job"));
    }

    final <T> Callable<T> bind(Callable<T> job) {
        Objects.requireNonNull(job, "job");
        Caller rights = submitter.get();
        return () -> rights.call(job);
    }

    /** A pool with a priority queue compares its jobs. */
    private record Job(Caller rights, Runnable work) implements Runnable, Comparable<Job> {
        @Override
        public void run() {
            rights.run(work);
        }

        @Override
        @SuppressWarnings("unchecked")
        public int compareTo(Job other) {
            return ((Comparable<Object>) work).compareTo(other.work);
        }
    }
}
