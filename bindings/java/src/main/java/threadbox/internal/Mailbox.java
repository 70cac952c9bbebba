// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.concurrent.locks.LockSupport;

/** Holds one message for one thread. Senders take turns, so a message is never overwritten. */
final class Mailbox<T> {
    private final Thread owner;
    private volatile T message;

    Mailbox(Thread owner) {
        this.owner = owner;
    }

    void put(T next) {
        message = next;
        LockSupport.unpark(owner);
    }

    /** Returns null if no message comes in time. Only the owner may call this. */
    T take(long nanos) throws InterruptedException {
        long start = System.nanoTime();
        while (message == null) {
            long waited = System.nanoTime() - start;
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (waited >= nanos) {
                return null;
            }
            LockSupport.parkNanos(this, nanos - waited);
        }
        T taken = message;
        message = null;
        return taken;
    }
}
