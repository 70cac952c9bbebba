// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Limits how many calls run at once. Those inside may be waiting for one that is outside, so while
 * none of them ends, one more is let in at each pause.
 */
public final class Gate {
    private static final long PAUSE_MILLIS = 100;

    private final Semaphore places;
    /** Only the thread that holds this counts the pause. */
    private final Lock front = new ReentrantLock(true);

    /** Makes a gate with this many places. */
    public Gate(int limit) {
        places = new Semaphore(limit);
    }

    /** Waits to be let in. If it returns true, the caller has a place and must leave it. */
    public boolean enter() {
        if (places.tryAcquire()) {
            return true;
        }
        boolean interrupted = false;
        front.lock();
        try {
            while (true) {
                try {
                    return places.tryAcquire(PAUSE_MILLIS, TimeUnit.MILLISECONDS);
                } catch (InterruptedException forTheTask) {
                    interrupted = true;
                }
            }
        } finally {
            front.unlock();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Gives up a place. */
    public void leave() {
        places.release();
    }
}
