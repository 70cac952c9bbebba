// SPDX-License-Identifier: MIT
package threadbox;

import java.util.ArrayList;
import java.util.List;
import threadbox.internal.VirtualThreads;

/**
 * The layers that bind one thread. The kernel only counts them, so this remembers which they are.
 * Work can leave and enter its steps at will. The thread's other layers are called fixed.
 */
final class ThreadLayers {
    private static final ThreadLocal<ThreadLayers> CURRENT = new InheritableThreadLocal<>() {
        @Override
        protected ThreadLayers initialValue() {
            return new ThreadLayers();
        }

        @Override
        protected ThreadLayers childValue(ThreadLayers parent) {
            return parent.forChild();
        }
    };

    private final List<Layer> fixed = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    /** The thread was constructed in a sandbox, but may have started without it. */
    private boolean unconfirmed;
    /** The kernel counts a worker's equal policies as one layer, so it may have this many fewer. */
    private int uncounted;
    private boolean hasChildren;

    private ThreadLayers() { }

    static ThreadLayers current() {
        ThreadLayers thread = CURRENT.get();
        if (thread.unconfirmed) {
            thread.unconfirmed = false;
            if (countOwn() == 0) {
                thread.fixed.clear();
                thread.uncounted = 0;
            }
        }
        return thread;
    }

    /** Asks the kernel how many layers the calling thread has, beyond those of every thread. */
    static int countOwn() {
        return Math.max(0, Sandbox.countLayers() - Deputies.layers());
    }

    void addFixed(Layer layer) {
        fixed.add(layer);
    }

    void removeFixed(Layer layer) {
        fixed.remove(layer);
    }

    /** The kernel adds no layer for a repeated declaration, so this list does not grow either. */
    void addDeclared(Layer layer, int countBefore) {
        if (countOwn() > countBefore) {
            fixed.add(layer);
        }
    }

    /** Whether the thread has a layer that was not made through this binding. */
    boolean hasUnknown() {
        return countOwn() > fixed.size() + steps.size() - uncounted;
    }

    void requireKnown() {
        if (hasUnknown()) {
            throw new ThreadboxException(ThreadboxException.ENOTSUP, "this thread's sandbox cannot "
                + "follow its work, because native code made it or the thread did not inherit "
                + "thread-locals: hand the work over from the thread that called confine");
        }
    }

    /** Tells a worker which layers its sandbox stands for, and how many the kernel counts. */
    void assume(List<Layer> newFixed, List<Layer> newSteps, int counted) {
        fixed.clear();
        fixed.addAll(newFixed);
        steps.clear();
        for (Layer layer : newSteps) {
            steps.add(new Step(layer, null));
        }
        uncounted = fixed.size() + steps.size() - counted;
        hasChildren = false;
    }

    boolean hasChildren() {
        return hasChildren;
    }

    boolean canStepOut() {
        return countOwn() <= steps.size();
    }

    boolean isWorking() {
        return !steps.isEmpty() || fixed.stream().anyMatch(Layer::isForWork);
    }

    List<Layer> fixed() {
        return List.copyOf(fixed);
    }

    List<Layer> steps() {
        List<Layer> layers = new ArrayList<>(steps.size() + 1);
        for (Step step : steps) {
            layers.add(step.layer());
        }
        return layers;
    }

    List<Layer> all() {
        List<Layer> layers = steps();
        layers.addAll(0, fixed);
        return layers;
    }

    /** Enters each of these layers that is not one of the thread's steps yet. */
    void enter(List<Layer> layers) {
        List<Layer> entered = steps();
        for (Layer layer : layers) {
            if (!entered.contains(layer)) {
                enter(new Step(layer, new long[2]));
            }
        }
    }

    /** The step is noted first, so that no error can fall between entering and noting. */
    private void enter(Step step) {
        steps.add(step);
        try {
            step.layer().enter(step.key());
        } finally {
            if (!step.isOpen()) {
                steps.remove(steps.size() - 1);
            }
        }
    }

    /** Leaves each of the thread's steps that is not among these layers. */
    void leaveAllBut(List<Layer> layers) {
        for (int i = steps.size() - 1; i >= 0; i--) {
            Step step = steps.get(i);
            if (!layers.contains(step.layer())) {
                try {
                    Library.check(Library.scopeLeave(step.key()));
                } finally {
                    if (!step.isOpen()) {
                        steps.remove(i);
                    }
                }
            }
        }
    }

    /** The JDK calls this on the parent, from the constructor of the new thread. */
    private ThreadLayers forChild() {
        if (isWorking() && VirtualThreads.isMakingOne()
                && Sandbox.current().filter(Sandbox::inherit).isPresent()) {
            throw new ThreadboxException(ThreadboxException.ENOTSUP, "a virtual thread would run "
                + "outside this sandbox: start a platform thread, or submit the job to "
                + "Threadbox.following(Executors.newVirtualThreadPerTaskExecutor())");
        }
        ThreadLayers child = new ThreadLayers();
        child.uncounted = uncounted;
        hasChildren = true;
        for (Layer layer : all()) {
            if (layer.isForWork()) {
                layer.keep();
            }
            child.fixed.add(layer);
            child.unconfirmed = true;
        }
        return child;
    }

    /**
     * The key is a struct threadbox_scope, whose first field is 0 unless the scope is open. A
     * worker's steps have no key.
     */
    private record Step(Layer layer, long[] key) {
        boolean isOpen() {
            return key[0] != 0;
        }
    }
}
