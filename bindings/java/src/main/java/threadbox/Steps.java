// SPDX-License-Identifier: MIT
package threadbox;

import java.util.List;
import threadbox.internal.VirtualThreads;

/** Runs work with the module: in steps, which the thread that does the work enters and leaves. */
final class Steps implements Runner {
    /** This is the status of a process that a violation killed. */
    private static final int HALTED = 128 + 9;

    private final Rights outside = new Rights() {
        @Override
        public <T, E extends Exception> T call(Task<T, E> task) throws E {
            return ThreadLayers.current().canStepOut() ? under(List.of(), task)
                : Deputies.call(task);
        }
    };

    @Override
    public Rights outside() {
        return outside;
    }

    @Override
    public <T, E extends Exception> T under(List<Layer> layers, Task<T, E> task) throws E {
        // A step on a virtual thread would stay with its carrier, which others share.
        if (!layers.isEmpty() && VirtualThreads.isCurrent()) {
            return Deputies.call(() -> under(layers, task));
        }
        ThreadLayers thread = ThreadLayers.current();
        List<Layer> before = thread.steps();
        Runner.reserveStack();
        try {
            thread.enter(layers);
            thread.leaveAllBut(layers);
            return task.call();
        } finally {
            enterAgain(thread, before);
            thread.leaveAllBut(before);
        }
    }

    /** Throwing would return to code that should be confined, and that code could catch it. */
    private static void enterAgain(ThreadLayers thread, List<Layer> layers) {
        try {
            thread.enter(layers);
        } catch (Throwable failure) {
            try {
                System.err.println("threadbox: halting, because a thread could not return to its "
                    + "sandbox: " + failure);
            } finally {
                Runtime.getRuntime().halt(HALTED);
            }
        }
    }
}
