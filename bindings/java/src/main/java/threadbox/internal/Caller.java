// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.concurrent.Callable;

/** Calls tasks with certain rights. This is all that the package needs to know of sandboxes. */
public interface Caller {
    /** Runs the task. The calling method must declare whatever the task throws. */
    <T> T call(Callable<T> task);

    /** Runs a task that has no result. */
    default void run(Runnable task) {
        call(() -> {
            task.run();
            return null;
        });
    }
}
