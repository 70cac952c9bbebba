// SPDX-License-Identifier: MIT
package threadbox;

/** A sandbox that its thread leaves again by closing it. Scopes nest, each narrowing the last. */
public final class Scope implements AutoCloseable {
    private static final ThreadLocal<Scope> INNERMOST = new ThreadLocal<>();

    /** struct threadbox_scope. */
    private final long[] key = new long[2];
    private final Thread owner = Thread.currentThread();
    private final Scope outer = INNERMOST.get();
    private final Layer layer;
    private boolean closed;

    Scope(Policy policy, Layer layer) {
        this.layer = layer;
        ThreadLayers thread = ThreadLayers.current();
        policy.enter(pointer -> Library.scopeEnter(pointer, key));
        thread.addFixed(layer);
        INNERMOST.set(this);
    }

    /**
     * Leaves the scope. Closing it again does nothing.
     *
     * @throws ThreadboxException on another thread, or while a scope inside it is open
     */
    @Override
    public void close() {
        // The kernel would take either mistake for a guessed token, and kill.
        if (Thread.currentThread() != owner) {
            throw new ThreadboxException(ThreadboxException.EINVAL,
                "this scope belongs to thread \"" + owner.getName() + "\": close it there");
        }
        if (closed) {
            return;
        }
        if (INNERMOST.get() != this) {
            throw new ThreadboxException(ThreadboxException.EINVAL,
                "a scope inside this one is still open: close scopes innermost first");
        }
        Library.check(Library.scopeLeave(key));
        closed = true;
        ThreadLayers.current().removeFixed(layer);
        INNERMOST.set(outer);
    }
}
