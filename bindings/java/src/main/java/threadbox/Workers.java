// SPDX-License-Identifier: MIT
package threadbox;

import com.sun.jna.Pointer;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import threadbox.internal.Errand;
import threadbox.internal.Gate;
import threadbox.internal.WorkerPool;

/**
 * Runs work on the compat backend, where no thread can leave a sandbox. So the work moves to a
 * thread that has the right one: a waiting caller if there is any, and otherwise a worker.
 */
final class Workers implements Runner {
    /** This is enough for each of Tomcat's 200 threads to wait for a job in a pool. */
    private static final int DEFAULT_LIMIT = 512;
    private static final ThreadLocal<Confinement> OWN = new ThreadLocal<>();

    private static volatile Workers instance;

    private final int limit = Math.max(1, Integer.getInteger("threadbox.workers", DEFAULT_LIMIT));
    private final Gate gate = new Gate(limit);
    private final WorkerPool pool = new WorkerPool(limit, Runner.callerWith(new Rights() {
        @Override
        public <T, E extends Exception> T call(Task<T, E> start) throws E {
            return Deputies.call(() -> {
                requireThreading();
                return start.call();
            });
        }
    }));
    private final Rights outside = new Rights() {
        @Override
        public <T, E extends Exception> T call(Task<T, E> task) throws E {
            if (ThreadLayers.countOwn() == 0) {
                return task.call();
            }
            ThreadLayers thread = ThreadLayers.current();
            return stepOut(thread.hasUnknown() ? null : Stack.of(thread), task);
        }
    };

    private Workers() { }

    static Workers get() {
        return instance != null ? instance : Deputies.callOutside(Workers::create);
    }

    /** The kernel can put a ceiling only over threads that have no sandbox of their own. */
    static void retireIdle() {
        if (instance != null) {
            instance.pool.retireIdle();
        }
    }

    private static synchronized Workers create() {
        if (instance == null) {
            instance = new Workers();
        }
        return instance;
    }

    @Override
    public <T, E extends Exception> T under(List<Layer> layers, Task<T, E> task) throws E {
        Stack own = Stack.of(known());
        Stack wanted = own.withSteps(layers);
        if (wanted.equals(own)) {
            return task.call();
        }
        if (wanted.equals(Stack.NONE)) {
            return stepOut(own, task);
        }
        Runner.reserveStack();
        Errand<?> waiting = Errand.sentWith(wanted);
        if (waiting != null) {
            return waiting.sendBack(task::call, own);
        }
        // A nested call must not wait for a place, which the call around it may be holding.
        boolean hasPlace = own.equals(Stack.NONE) && !Errand.isRunning() && gate.enter();
        try {
            return onWorker(own, wanted, true, task);
        } finally {
            if (hasPlace) {
                gate.leave();
            }
        }
    }

    @Override
    public Rights outside() {
        return outside;
    }

    /** Does {@code Threadbox.call} for a confined caller, on a worker that is used only once. */
    <T, E extends Exception> T callNested(Layer layer, Task<T, E> task) throws E {
        Stack own = Stack.of(known());
        layer.keep();
        List<Layer> fixed = new ArrayList<>(own.fixed());
        for (Layer outer : fixed) {
            outer.keep();
            requireNarrower(layer, outer);
        }
        fixed.add(layer);
        Runner.reserveStack();
        return onWorker(own, new Stack(fixed, own.steps()), false, task);
    }

    private <T, E extends Exception> T onWorker(Stack own, Stack wanted, boolean isReused,
            Task<T, E> task) {
        List<Handle> policies = wanted.policies();
        Errand<T> errand = new Errand<>(() -> OWN.get().step(wanted, task), own);
        pool.send(errand, isReused ? policies : null, () -> new Confinement(policies));
        return errand.await();
    }

    /** The caller that waits has the thread-locals and locks that code outside would expect. */
    private static <T, E extends Exception> T stepOut(Stack own, Task<T, E> task) throws E {
        Runner.reserveStack();
        Errand<?> waiting = Errand.sentWith(Stack.NONE);
        return waiting != null ? waiting.sendBack(task::call, own) : Deputies.call(task);
    }

    private static ThreadLayers known() {
        ThreadLayers thread = ThreadLayers.current();
        thread.requireKnown();
        return thread;
    }

    /** The module refuses this too. Only the layers of {@code confine} intersect silently. */
    private static void requireNarrower(Layer inner, Layer outer) {
        TreeSet<String> more = new TreeSet<>(inner.handle().promises());
        more.removeAll(outer.handle().promises());
        if (!outer.isForWork() && !more.isEmpty()) {
            throw new ThreadboxException(ThreadboxException.EPERM, "this thread's sandbox lacks "
                + String.join(" and ", more) + ", and a call inside it can only narrow: promise "
                + "that in the outer sandbox too");
        }
    }

    private static void requireThreading() {
        if (Library.canStartThread() == 0) {
            throw new ThreadboxException(ThreadboxException.ENOTSUP, "the compat backend runs "
                + "confined work on other threads, which this process may not start: promise "
                + "threading in its ceiling");
        }
    }

    /** The layers of a thread: those that it could not leave even with the module, and the rest. */
    private record Stack(List<Layer> fixed, List<Layer> steps) {
        static final Stack NONE = new Stack(List.of(), List.of());

        static Stack of(ThreadLayers thread) {
            return new Stack(thread.fixed(), thread.steps());
        }

        Stack withSteps(List<Layer> layers) {
            List<Layer> more = new ArrayList<>(layers);
            more.removeAll(fixed);
            return new Stack(fixed, more);
        }

        List<Layer> all() {
            List<Layer> layers = new ArrayList<>(fixed);
            layers.addAll(steps);
            return layers;
        }

        List<Handle> policies() {
            fixed.forEach(Layer::keep);
            List<Handle> handles = new ArrayList<>();
            for (Layer layer : all()) {
                handles.add(layer.handle());
            }
            return handles;
        }
    }

    /** Makes the thread that constructs it a worker. */
    private static final class Confinement implements WorkerPool.Confinement {
        private final ThreadLayers thread = ThreadLayers.current();
        private final List<Handle> policies;
        private final Pointer worker;
        private final int counted;
        private boolean isShared;

        /** The sender's layers hold the policies for as long as it waits. */
        Confinement(List<Handle> policies) {
            long[] pointers = policies.stream().mapToLong(Handle::address).toArray();
            this.policies = policies;
            worker = Library.check(Library.workerEnter(pointers, pointers.length));
            counted = ThreadLayers.countOwn();
            OWN.set(this);
        }

        <T, E extends Exception> T step(Stack stack, Task<T, E> task) throws E {
            List<Layer> layers = stack.all();
            for (int i = 0; i < layers.size(); i++) {
                layers.get(i).beginOn(worker, i);
            }
            thread.assume(stack.fixed(), stack.steps(), counted);
            try {
                return task.call();
            } finally {
                // A thread that the work started shares the worker's idea of whose files are new.
                isShared |= thread.hasChildren() && policies.stream().anyMatch(Handle::hasTmp);
                thread.assume(List.of(), List.of(), 0);
            }
        }

        @Override
        public boolean isCurrent() {
            return !isShared && Library.workerIsCurrent(worker) != 0;
        }

        @Override
        public void free() {
            Library.workerFree(worker);
        }
    }
}
