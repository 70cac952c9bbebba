// SPDX-License-Identifier: MIT
package threadbox.internal;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.List;

/**
 * Explains the one hang that moving a task to another thread can cause. Nothing can end it: only
 * the caller could release the lock, and the code around the call relies on holding it.
 */
final class LockWatch {
    private LockWatch() { }

    /** Prints a line and returns true if the runner waits for a lock that a caller holds. */
    static boolean report(Thread runner, List<Thread> callers) {
        if (runner == null || runner.getState() != Thread.State.BLOCKED
                && runner.getState() != Thread.State.WAITING) {
            return false;
        }
        ThreadInfo waiting;
        try {
            waiting = ManagementFactory.getThreadMXBean().getThreadInfo(runner.getId());
        } catch (LinkageError noManagement) {
            return false;
        }
        for (Thread caller : callers) {
            if (waiting != null && waiting.getLockOwnerId() == caller.getId()) {
                System.err.println("threadbox: a task waits for " + waiting.getLockName()
                    + ", which its caller \"" + caller.getName() + "\" holds, and on the compat "
                    + "backend they are two threads: take the lock on one side of the call only");
                return true;
            }
        }
        return false;
    }
}
