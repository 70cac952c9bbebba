// SPDX-License-Identifier: MIT
package threadbox;

import java.util.List;
import threadbox.internal.Unchecked;

/** One task in a fresh confined thread. */
final class ConfinedCall<T, E extends Exception> implements Runnable {
    private final Policy policy;
    private final Layer layer;
    private final Task<T, E> task;
    private T result;
    private Throwable failure;

    private ConfinedCall(Policy policy, Layer layer, Task<T, E> task) {
        this.policy = policy;
        this.layer = layer;
        this.task = task;
    }

    static <T, E extends Exception> T call(Policy policy, Layer layer, Task<T, E> task) throws E {
        Startup.ensure();
        return Violations.watch(List.of(layer), task, watched -> start(policy, layer, watched));
    }

    @SuppressWarnings("try")
    private static <T, E extends Exception> T start(Policy policy, Layer layer, Task<T, E> task)
            throws E {
        boolean canStartThread = Library.canStartThread() != 0;
        // Compat has no scopes, and a thread that a worker starts could not have the supervisor.
        if (Library.isCompat() && (!canStartThread || ThreadLayers.current().isWorking())) {
            policy.requireOpen();
            return Workers.get().callNested(layer, task);
        }
        if (canStartThread) {
            return new ConfinedCall<>(policy, layer, task).inFreshThread();
        }
        try (Scope scope = Threadbox.scope(policy, layer)) {
            return task.call();
        }
    }

    @Override
    public void run() {
        try {
            Threadbox.permissions(policy, layer);
            result = task.call();
        } catch (Throwable thrown) {
            failure = thrown;
        }
    }

    private T inFreshThread() throws E {
        Thread thread = new Thread(this, "threadbox");
        thread.start();
        if (awaitPassingInterrupts(thread) && !(failure instanceof InterruptedException)) {
            Thread.currentThread().interrupt();
        }
        if (failure != null) {
            throw Unchecked.<RuntimeException>rethrow(failure);
        }
        return result;
    }

    /** The task never outlives the call. Returns whether the caller was interrupted. */
    private static boolean awaitPassingInterrupts(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException interrupt) {
                interrupted = true;
                thread.interrupt();
            }
        }
        return interrupted;
    }
}
