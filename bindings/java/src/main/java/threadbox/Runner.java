// SPDX-License-Identifier: MIT
package threadbox;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import threadbox.internal.Baseline;
import threadbox.internal.Caller;
import threadbox.internal.Unchecked;

/** How a backend runs a piece of work under a policy. The rest of confine is built on this. */
interface Runner {
    /** This many small frames take more stack than entering a step or handing work over does. */
    int SPARE_FRAMES = 512;

    /** Runs a task with these layers in place of the calling thread's steps. */
    <T, E extends Exception> T under(List<Layer> layers, Task<T, E> task) throws E;

    /** Returns the rights of code that is in no sandbox, which any thread can use. */
    Rights outside();

    /** Runs a task under the policy, exactly as it is, and whatever confines the caller. */
    default <T, E extends Exception> T confine(Policy policy, Task<T, E> task) throws E {
        Handle handle = policy.hold();
        try {
            List<Layer> layers = ThreadLayers.current().steps();
            for (Layer layer : layers) {
                if (layer.handle() == handle) {
                    return Violations.watch(layers, task, Task::call);
                }
            }
            Baseline.addLate(Thread.currentThread().getContextClassLoader());
            layers.add(Layer.forWork(handle));
            return Violations.watch(layers, task, watched -> under(layers, watched));
        } finally {
            handle.close();
        }
    }

    /** Returns whatever confines the caller. */
    default Rights capture() {
        ThreadLayers thread = ThreadLayers.current();
        thread.requireKnown();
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
                return Violations.watch(layers, task, watched -> under(layers, watched));
            }
        };
    }

    /** Makes a stack that is nearly full overflow now, and not half way through a change. */
    static void reserveStack() {
        useStack(SPARE_FRAMES);
    }

    private static int useStack(int frames) {
        return frames == 0 ? 0 : useStack(frames - 1) + 1;
    }

    /** Returns the rights in the form that the JDK's adapters take. */
    static Caller callerWith(Rights rights) {
        return new Caller() {
            @Override
            public <T> T call(Callable<T> task) {
                try {
                    return rights.call(task::call);
                } catch (Exception thrown) {
                    throw Unchecked.<RuntimeException>rethrow(thrown);
                }
            }
        };
    }
}
