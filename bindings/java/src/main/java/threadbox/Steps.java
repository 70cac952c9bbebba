// SPDX-License-Identifier: MIT
package threadbox;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import threadbox.internal.VirtualThreads;

/** Runs work with the module: in steps, which the thread that does the work enters and leaves. */
final class Steps implements Runner {
    /** This is the status of a process that a violation killed. */
    private static final int HALTED = 128 + 9;
    /** This many small frames take more stack than entering a step does. */
    private static final int SPARE_FRAMES = 512;

    private final Rights outside = new Rights() {
        @Override
        public <T, E extends Exception> T call(Task<T, E> task) throws E {
            return ThreadLayers.current().canStepOut() ? under(List.of(), task)
                : Deputies.call(task);
        }
    };

    @Override
    public <T, E extends Exception> T confine(Policy policy, Task<T, E> task) throws E {
        Handle handle = policy.hold();
        try {
            List<Layer> layers = ThreadLayers.current().steps();
            for (Layer layer : layers) {
                if (layer.handle() == handle) {
                    return task.call();
                }
            }
            Baseline.addLate(Thread.currentThread().getContextClassLoader());
            layers.add(Layer.forWork(handle));
            return under(layers, task);
        } finally {
            handle.close();
        }
    }

    @Override
    public Rights capture() {
        ThreadLayers thread = ThreadLayers.current();
        if (thread.hasUnknown()) {
            throw new ThreadboxException(ThreadboxException.ENOTSUP, "this thread's sandbox cannot "
                + "follow its work, because native code made it or the thread did not inherit "
                + "thread-locals: hand the work over from the thread that called confine");
        }
        List<Layer> layers = new ArrayList<>();
        Set<Handle> policies = new HashSet<>();
        for (Layer layer : thread.all()) {
            layer.keep();
            if (policies.add(layer.handle())) {
                layers.add(layer);
            }
        }
        return new Rights() {
            @Override
            public <T, E extends Exception> T call(Task<T, E> task) throws E {
                return under(layers, task);
            }
        };
    }

    @Override
    public Rights outside() {
        return outside;
    }

    /** Runs a task with these layers in place of the calling thread's steps. */
    private static <T, E extends Exception> T under(List<Layer> layers, Task<T, E> task) throws E {
        // A step on a virtual thread would stay with its carrier, which others share.
        if (!layers.isEmpty() && VirtualThreads.isCurrent()) {
            return Deputies.call(() -> under(layers, task));
        }
        ThreadLayers thread = ThreadLayers.current();
        List<Layer> before = thread.steps();
        useStack(SPARE_FRAMES);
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

    /** Makes a stack that is nearly full overflow now, and not on the way back to the old steps. */
    private static int useStack(int frames) {
        return frames == 0 ? 0 : useStack(frames - 1) + 1;
    }
}
