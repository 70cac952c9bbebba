// SPDX-License-Identifier: MIT
package threadbox;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import threadbox.internal.ShutdownHooks;

/**
 * Does shutdown work for a thread that exits without {@code threading}, on a thread that was
 * started before any sandbox. No work gets more rights than the thread that registered it had.
 */
final class ExitWork implements ShutdownHooks.Sandboxes<Sandbox> {
    private final ThreadPoolExecutor helper =
        new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
            Thread thread = new Thread(null, task, "threadbox-exit", 0, false);
            thread.setDaemon(true);
            return thread;
        });

    ExitWork() {
        helper.prestartCoreThread();
    }

    /** The calling thread's sandbox, or null if it has only ceilings, which bind the helper too. */
    @Override
    public Sandbox origin() {
        return Sandbox.current().filter(sandbox -> sandbox.layers() > 0).orElse(null);
    }

    @Override
    public boolean canStartThread() {
        return Library.canStartThread() != 0;
    }

    @Override
    public boolean isInConfine() {
        return ThreadLayers.current().isWorking();
    }

    @Override
    public void run(Sandbox origin, String what, Runnable work) {
        if (origin == null) {
            onHelper(work);
        } else if (Sandbox.current().equals(Optional.of(origin))) {
            work.run();
        } else if (!origin.hasRules()) {
            onHelper(() -> runLike(origin, work));
        } else {
            System.err.println("threadbox: left out " + what + ", because it was registered under "
                + "another sandbox's rules: register it outside that sandbox");
        }
    }

    private void onHelper(Runnable work) {
        CompletableFuture.runAsync(work, helper).join();
    }

    private static void runLike(Sandbox origin, Runnable work) {
        Policy.Builder builder = Policy.builder(String.join(" ", origin.promises()))
            .name(origin.name()).inherit(origin.inherit());
        if (origin.mode().equals("deny")) {
            builder.onViolation(Policy.OnViolation.DENY);
        }
        try (Policy policy = builder.complain(origin.mode().equals("complain")).build()) {
            Threadbox.run(policy, work::run);
        }
    }
}
