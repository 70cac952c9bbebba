// SPDX-License-Identifier: MIT
package threadbox;

import com.sun.jna.Pointer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** One policy as it binds one piece of work, which may go on in steps on any thread. */
final class Layer {
    private static final int REMEMBERED = 5;

    /** This finds the policy of a fixed layer, and is null for one that {@code confine} made. */
    private final Supplier<Policy> source;
    private volatile Handle handle;
    /** The kernel's time for the first step, which tells the work's temporary files from others. */
    private volatile long began;
    private volatile boolean kept;
    private volatile List<Violation> violations = List.of();

    private Layer(Supplier<Policy> source, Handle handle) {
        this.source = source;
        this.handle = handle;
    }

    /** Makes a layer for {@code confine}, whose caller holds the handle while its task runs. */
    static Layer forWork(Handle handle) {
        return new Layer(null, handle);
    }

    /**
     * Notes a sandbox that {@code permissions}, {@code call} or {@code scope} made. Most are never
     * followed into a job, so the policy is not held, or even built again, until one is.
     */
    static Layer fixed(Supplier<Policy> source) {
        return new Layer(source, null);
    }

    /** On compat, a worker may need this policy after the program has closed it. */
    static Layer fixed(Policy policy) {
        Layer layer = fixed(() -> policy);
        policy.requireOpen();
        if (Library.isCompat()) {
            layer.keep();
        }
        return layer;
    }

    boolean isForWork() {
        return source == null;
    }

    /** Layers with the same policy return the same object. */
    Handle handle() {
        return handle;
    }

    /** Holds the policy for as long as anything can still enter this layer. */
    void keep() {
        if (!kept) {
            keepOnce();
        }
    }

    private synchronized void keepOnce() {
        if (kept) {
            return;
        }
        if (isForWork()) {
            handle.hold();
        } else {
            handle = source.get().hold();
        }
        Startup.cleaner().register(this, handle::close);
        kept = true;
    }

    /** Returns the work's latest violations, oldest first. */
    List<Violation> violations() {
        return violations;
    }

    synchronized void remember(Violation violation) {
        List<Violation> latest = new ArrayList<>(violations);
        latest.removeIf(earlier -> earlier.getMessage().equals(violation.getMessage()));
        latest.add(violation);
        violations = List.copyOf(latest.subList(Math.max(0, latest.size() - REMEMBERED),
            latest.size()));
    }

    /** Confines the calling thread, and stores the key for leaving in {@code scope}. */
    void enter(long[] scope) {
        long[] time = {began};
        handle.use(pointer -> Library.stepEnter(pointer, time, scope));
        began = time[0];
    }

    /** Begins a step on a worker, whose policy at this index is this layer's. */
    void beginOn(Pointer worker, int index) {
        long[] time = {began};
        Library.workerBeginStep(worker, index, time);
        began = time[0];
    }
}
